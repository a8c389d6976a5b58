(* Checks each kind's conversions, both layouts, and that views share their elements. *)
open Bigarray

let attempt f = try ignore (f ()) with Invalid_argument m -> print_endline m
let through kind show items =
  let a = Array1.of_array kind c_layout items in
  Array1.fill (Array1.sub a 1 2) a.{0};
  Array.iteri (fun i _ -> print_string (show a.{i} ^ " ")) items;
  Printf.printf "%d\n" (Hashtbl.hash a)

let dump a =
  let flat = reshape_1 (Genarray.change_layout a c_layout) (Array.fold_left ( * ) 1 (Genarray.dims a)) in
  Array.iter (Printf.printf "%dx") (Genarray.dims a);
  for i = 0 to Array1.dim flat - 1 do Printf.printf " %d" flat.{i} done;
  print_newline ()

let views (type l) (layout : l layout) origin =
  let a = Array3.create int layout 2 3 4 in
  for x = 0 to 1 do for y = 0 to 2 do for z = 0 to 3 do
    a.{x + origin, y + origin, z + origin} <- (100 * x) + (10 * y) + z
  done done done;
  let g = genarray_of_array3 a in
  dump g;
  (match layout with
   | C_layout -> dump (Genarray.slice_left g [| 1; 2 |]); Genarray.fill (Genarray.sub_left g 1 1) 7
   | Fortran_layout ->
     dump (Genarray.slice_right g [| 2; 3 |]);
     Genarray.blit (Genarray.sub_right g 1 3) (Genarray.sub_right g 2 3));
  Gc.compact ();
  dump g;
  attempt (fun () -> a.{origin - 1, 1, 1});
  attempt (fun () -> Genarray.get g [| 1; 3 + origin; 1 |]);
  attempt (fun () -> Genarray.set g [| 1 |] 0);
  attempt (fun () -> reshape g [| 5; 5 |]);
  attempt (fun () -> Genarray.nth_dim g 3)

let () =
  print_endline "kinds";
  List.iter (fun through -> through string_of_int [| -200; 0; 0; 70000; max_int |])
    [ through int8_signed; through int8_unsigned; through int16_signed; through int16_unsigned; through int ];
  through int32 Int32.to_string [| -1l; 0l; 0l; Int32.max_int |];
  through int64 Int64.to_string [| -1L; 0L; 0L; Int64.max_int |];
  through nativeint Nativeint.to_string [| -1n; 0n; 0n; 9n |];
  through char Char.escaped [| 'a'; 'b'; 'c'; '\255'; 'e' |];
  List.iter (fun through -> through (Printf.sprintf "%h") [| 0.1; 0.; 0.; -0.; 1e40 |]) [ through float32; through float64 ];
  List.iter (fun through -> through (fun c -> Printf.sprintf "%h,%h" c.Complex.re c.im) Complex.[| { re = 0.1; im = -2. }; zero; zero; i |])
    [ through complex32; through complex64 ];
  views c_layout 0;
  views fortran_layout 1;
  attempt (fun () -> Array1.create char c_layout (-1));
  attempt (fun () -> Array1.sub (Array1.create char c_layout 3) 2 2);
  attempt (fun () -> Array1.blit (Array1.create char c_layout 3) (Array1.create char c_layout 2));
  print_int (Array0.get (Array0.of_value int c_layout 5))
