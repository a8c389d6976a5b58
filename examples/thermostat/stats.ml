type t = { count : int; low : float; high : float; sum : float; heated_s : int }

let empty = { count = 0; low = infinity; high = neg_infinity; sum = 0.; heated_s = 0 }

let add stats ~celsius ~heated_s =
  {
    count = stats.count + 1;
    low = Float.min stats.low celsius;
    high = Float.max stats.high celsius;
    sum = stats.sum +. celsius;
    heated_s = stats.heated_s + heated_s;
  }

let to_string { count; low; high; sum; heated_s } =
  if count = 0 then "no readings"
  else
    Printf.sprintf "%d readings, %.1f to %.1f °C, mean %.2f, heated %d min" count low high
      (sum /. float_of_int count) (heated_s / 60)
