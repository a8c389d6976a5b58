(* Loops and tests that nearly prove an index to be within bounds. *)
let n = read_int ()
let items = Array.init n (fun i -> i + 1)
let shorter = Array.init (n - 1) (fun i -> i + 1)
let text = String.make n 'a'
let sum = ref 0
let add value = sum := !sum + value

let cases =
  [ (fun () -> for i = 0 to Array.length items - 1 do add items.(i) done);
    (fun () -> for i = 0 to Array.length items do add items.(i) done);
    (fun () -> for i = -1 to Array.length items - 1 do add items.(i) done);
    (fun () -> for i = 0 to Array.length items - 1 do add items.(i + 1) done);
    (fun () -> for i = 1 to Array.length items - 1 do add (items.(i - 1) + items.(i)) done);
    (fun () -> for i = 0 to Array.length items - 1 do add shorter.(i) done);
    (fun () -> for i = Array.length items - 1 downto 0 do add items.(i) done);
    (fun () -> for i = Array.length items - 1 downto 0 do add items.(i - 1) done);
    (fun () -> for i = Array.length items downto 0 do add items.(i) done);
    (fun () -> for i = 0 to String.length text - 1 do add (Bytes.get_uint16_le (Bytes.unsafe_of_string text) i) done);
    (fun () -> let i = ref 0 in while !i < String.length text do add (Char.code text.[!i]); i := !i + 3 done);
    (fun () -> let i = ref 0 in while !i <> String.length text do add (Char.code text.[!i]); i := !i + 3 done);
    (fun () -> let i = ref 1 in while !i < String.length text do add (Char.code text.[!i]); i := !i + 0x3FFFFFFF done);
    (* The array changes as the loop goes round. *)
    (fun () -> let a = ref items in for i = 0 to Array.length !a - 1 do add !a.(i); a := shorter done);
    (fun () -> let rec go a i = if i < Array.length a then (add a.(i); add shorter.(i); go a (i + 1)) in go items 0);
    (* Sums that wrap around. *)
    (fun () -> let i = max_int - n + 10 in if i >= 0 && i + 1 < Array.length items then add items.(i + 1));
    (fun () -> let i = min_int + n - 10 in if i < Array.length items && i - 1 >= 0 then add items.(i - 1));
    (fun () -> let i = n - 1 and j = min_int + n in if i < Array.length items && i - j >= 0 then add items.(i - j));
    (fun () -> let i = n - 1 and j = 5 - n in if i < Array.length items && i - j >= 0 then add items.(i - j));
    (fun () -> add items.(-n * 3 / 2 mod Array.length items));
    (fun () -> add items.((n * 7) land Array.length items); add items.(-1 land Array.length items));
    (fun () -> let empty = Array.make (n - 10) 0 in add empty.(n land (Array.length empty - 1)));
    (fun () -> let fresh = Array.make n 1 in for i = 0 to n do add fresh.(i) done);
    (fun () -> let fresh = Array.make n 1.5 in for i = 0 to n - 1 do add (truncate fresh.(i)) done; add (truncate fresh.(n)));
    (fun () -> let fresh = Bytes.create n in for i = 0 to n do Bytes.set fresh i 'x'; add 1 done);
    (* Division rounds toward zero. *)
    (fun () -> for i = -n to n do add ((i / 4 * 100) + (i mod 8) + if i > 0 then i / 2 else 0) done);
    (* The same element is read again after a store. *)
    (fun () -> let i = n / 2 in add items.(i); items.(5) <- 100; add items.(i); items.(i) <- 7; add items.(5)) ]

let () =
  List.iteri
    (fun number case ->
      sum := 0;
      let ending = try case (); "ends" with Invalid_argument message -> message in
      Printf.printf "%d: %d, %s\n" number !sum ending)
    cases
