let () = App.Blinker.start ~ms:1000
