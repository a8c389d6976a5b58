(* A top level with too many values for its frame frees a list whose last use is on a path not taken. *)
(* test: memory=64K no-stress *)
let rec make n acc = if n = 0 then acc else make (n - 1) (n :: acc)
let n = read_int ()
let rec get k = if k > 100 then get (k - n) else k + n
let v0 = get 0 let v1 = get 1 let v2 = get 2 let v3 = get 3 let v4 = get 4 let v5 = get 5 let v6 = get 6 let v7 = get 7 let v8 = get 8 let v9 = get 9
let v10 = get 10 let v11 = get 11 let v12 = get 12 let v13 = get 13 let v14 = get 14 let v15 = get 15 let v16 = get 16 let v17 = get 17 let v18 = get 18 let v19 = get 19
let v20 = get 20 let v21 = get 21 let v22 = get 22 let v23 = get 23 let v24 = get 24 let v25 = get 25 let v26 = get 26 let v27 = get 27 let v28 = get 28 let v29 = get 29
let v30 = get 30 let v31 = get 31 let v32 = get 32 let v33 = get 33 let v34 = get 34 let v35 = get 35 let v36 = get 36 let v37 = get 37 let v38 = get 38 let v39 = get 39
let v40 = get 40 let v41 = get 41 let v42 = get 42 let v43 = get 43 let v44 = get 44 let v45 = get 45 let v46 = get 46 let v47 = get 47 let v48 = get 48 let v49 = get 49
let v50 = get 50 let v51 = get 51 let v52 = get 52 let v53 = get 53 let v54 = get 54 let v55 = get 55 let v56 = get 56 let v57 = get 57 let v58 = get 58 let v59 = get 59
let v60 = get 60 let v61 = get 61 let v62 = get 62 let v63 = get 63 let v64 = get 64 let v65 = get 65 let v66 = get 66 let v67 = get 67 let v68 = get 68 let v69 = get 69
let () = let big = make (n * 600) [] in print_int (get n); if n > 9 then print_int (List.length big)
let () = Printf.printf " %d\n" (List.length (make (n * 600) []))
let () = Printf.printf "%d\n" (0
  + v0 + v1 + v2 + v3 + v4 + v5 + v6 + v7 + v8 + v9
  + v10 + v11 + v12 + v13 + v14 + v15 + v16 + v17 + v18 + v19
  + v20 + v21 + v22 + v23 + v24 + v25 + v26 + v27 + v28 + v29
  + v30 + v31 + v32 + v33 + v34 + v35 + v36 + v37 + v38 + v39
  + v40 + v41 + v42 + v43 + v44 + v45 + v46 + v47 + v48 + v49
  + v50 + v51 + v52 + v53 + v54 + v55 + v56 + v57 + v58 + v59
  + v60 + v61 + v62 + v63 + v64 + v65 + v66 + v67 + v68 + v69)
