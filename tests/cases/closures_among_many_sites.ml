(* Checks closures that lose their place in flow analysis, among hundreds of others in one list. *)
let make k =
  let total = ref k in
  let rec step n = if n > 0 then (total := !total + n; other (n - 1)) else !total
  and other n = if n land 1 = 0 then 1 + step n else step (n - 1) in
  (step, other)

let n = read_int () land 15
let tags = [
  Some 0; Some 1; Some 2; Some 3; Some 4; Some 5; Some 6; Some 7; Some 8; Some 9;
  Some 10; Some 11; Some 12; Some 13; Some 14; Some 15; Some 16; Some 17; Some 18; Some 19;
  Some 20; Some 21; Some 22; Some 23; Some 24; Some 25; Some 26; Some 27; Some 28; Some 29;
  Some 30; Some 31; Some 32; Some 33; Some 34; Some 35; Some 36; Some 37; Some 38; Some 39;
  Some 40; Some 41; Some 42; Some 43; Some 44; Some 45; Some 46; Some 47; Some 48; Some 49;
  Some 50; Some 51; Some 52; Some 53; Some 54; Some 55; Some 56; Some 57; Some 58; Some 59;
  Some 60; Some 61; Some 62; Some 63; Some 64; Some 65; Some 66; Some 67; Some 68; Some 69;
  Some 70; Some 71; Some 72; Some 73; Some 74; Some 75; Some 76; Some 77; Some 78; Some 79;
  Some 80; Some 81; Some 82; Some 83; Some 84; Some 85; Some 86; Some 87; Some 88; Some 89;
  Some 90; Some 91; Some 92; Some 93; Some 94; Some 95; Some 96; Some 97; Some 98; Some 99;
  Some 100; Some 101; Some 102; Some 103; Some 104; Some 105; Some 106; Some 107; Some 108; Some 109;
  Some 110; Some 111; Some 112; Some 113; Some 114; Some 115; Some 116; Some 117; Some 118; Some 119;
  Some 120; Some 121; Some 122; Some 123; Some 124; Some 125; Some 126; Some 127; Some 128; Some 129;
  Some 130; Some 131; Some 132; Some 133; Some 134; Some 135; Some 136; Some 137; Some 138; Some 139;
  Some 140; Some 141; Some 142; Some 143; Some 144; Some 145; Some 146; Some 147; Some 148; Some 149;
  Some 150; Some 151; Some 152; Some 153; Some 154; Some 155; Some 156; Some 157; Some 158; Some 159;
  Some 160; Some 161; Some 162; Some 163; Some 164; Some 165; Some 166; Some 167; Some 168; Some 169;
  Some 170; Some 171; Some 172; Some 173; Some 174; Some 175; Some 176; Some 177; Some 178; Some 179;
  Some 180; Some 181; Some 182; Some 183; Some 184; Some 185; Some 186; Some 187; Some 188; Some 189;
  Some 190; Some 191; Some 192; Some 193; Some 194; Some 195; Some 196; Some 197; Some 198; Some 199;
  Some 200; Some 201; Some 202; Some 203; Some 204; Some 205; Some 206; Some 207; Some 208; Some 209;
  Some 210; Some 211; Some 212; Some 213; Some 214; Some 215; Some 216; Some 217; Some 218; Some 219;
  Some 220; Some 221; Some 222; Some 223; Some 224; Some 225; Some 226; Some 227; Some 228; Some 229;
  Some 230; Some 231; Some 232; Some 233; Some 234; Some 235; Some 236; Some 237; Some 238; Some 239;
  Some 240; Some 241; Some 242; Some 243; Some 244; Some 245; Some 246; Some 247; Some 248; Some 249;
  Some 250; Some 251; Some 252; Some 253; Some 254; Some 255; Some 256; Some 257; Some 258; Some 259;
  Some 260; Some 261; Some 262; Some 263; Some 264; Some 265; Some 266; Some 267; Some 268; Some 269;
  Some 270; Some 271; Some 272; Some 273; Some 274; Some 275; Some 276; Some 277; Some 278; Some 279;
  Some 280; Some 281; Some 282; Some 283; Some 284; Some 285; Some 286; Some 287; Some 288; Some 289;
  Some 290; Some 291; Some 292; Some 293; Some 294; Some 295; Some 296; Some 297; Some 298; Some 299;
  Some 300; Some 301; Some 302; Some 303; Some 304; Some 305; Some 306; Some 307; Some 308; Some 309;
  Some 310; Some 311; Some 312; Some 313; Some 314; Some 315; Some 316; Some 317; Some 318; Some 319;
  Some 320; Some 321; Some 322; Some 323; Some 324; Some 325; Some 326; Some 327; Some 328; Some 329;
  Some 330; Some 331; Some 332; Some 333; Some 334; Some 335; Some 336; Some 337; Some 338; Some 339;
  Some 340; Some 341; Some 342; Some 343; Some 344; Some 345; Some 346; Some 347; Some 348; Some 349;
  Some 350; Some 351; Some 352; Some 353; Some 354; Some 355; Some 356; Some 357; Some 358; Some 359;
  Some 360; Some 361; Some 362; Some 363; Some 364; Some 365; Some 366; Some 367; Some 368; Some 369;
  Some 370; Some 371; Some 372; Some 373; Some 374; Some 375; Some 376; Some 377; Some 378; Some 379;
  Some 380; Some 381; Some 382; Some 383; Some 384; Some 385; Some 386; Some 387; Some 388; Some 389;
  Some 390; Some 391; Some 392; Some 393; Some 394; Some 395; Some 396; Some 397; Some 398; Some 399;
  Some 400; Some 401; Some 402; Some 403; Some 404; Some 405; Some 406; Some 407; Some 408; Some 409;
  Some 410; Some 411; Some 412; Some 413; Some 414; Some 415; Some 416; Some 417; Some 418; Some 419;
]

let apply_all f l = List.fold_left (fun sum x -> sum + f x) 0 l
let () =
  let pairs = List.init 3 make in
  Printf.printf "%d\n" (apply_all (function Some k -> k + n | None -> 0) tags);
  Printf.printf "%d\n" (apply_all (fun (step, other) -> step n + other n) pairs);
  Printf.printf "%d\n" (apply_all (fun f -> f n) (List.map fst pairs))
