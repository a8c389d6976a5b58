(* Writes sample values, or reads and checks those that another runtime wrote. *)
type shape = Dot | Line of float * float | Group of { name : string; parts : shape list }
type point = { x : float; y : float }

let samples () =
  let shared = ref 5 in
  ( [ 0; 63; 64; -1; -129; 32768; 1073741823; -1073741824 ],
    List.map (fun n -> String.init n (fun i -> Char.chr (i land 255))) [ 0; 1; 31; 32; 255; 256; 70000 ],
    ([| 1.5; -0.; infinity; 5e-324 |], Array.init 300 float, { x = 0.1; y = -2. }, ([||] : int array)),
    (Int32.min_int, 0x0123_4567_89ab_cdefL, -5n),
    Group { name = "g"; parts = [ Dot; Line (1., 2.); Group { name = ""; parts = [] } ] },
    (`Tagged (Some 'c'), Array.init 2000 (fun i -> (i, shared))),
    Bigarray.(Array1.of_array int16_signed c_layout [| 1; -2; 300 |], Array2.of_array float64 fortran_layout [| [| 1.; 2. |] |]) )

let write () =
  let rec ring = 1 :: 2 :: ring in
  output_value stdout (samples ());
  print_string (Marshal.to_string (samples ()) [ No_sharing; Compat_32 ]);
  Marshal.to_channel stdout ring []

let read () =
  let check value =
    let _, _, _, _, _, (_, cells), _ = value in
    Printf.printf "equal %b, shared %b\n" (value = samples ()) (snd cells.(0) == snd cells.(1999))
  in
  check (input_value stdin);
  let header = Bytes.of_string (really_input_string stdin Marshal.header_size) in
  check (Marshal.from_string (Bytes.to_string header ^ really_input_string stdin (Marshal.data_size header 0)) 0);
  let ring : int list = Marshal.from_channel stdin in
  Printf.printf "ring %d %b\n" (List.nth ring 5) (List.tl (List.tl ring) == ring)

let () = if read_line () = "write" then write () else read ()
