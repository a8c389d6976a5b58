(* The pins that the self-test may drive, and the jumpers that it looks for. On a board that is not
   listed it drives only the LEDs. To add yours, choose pins that have nothing attached. *)

type pin = { label : string; port : int; number : int }

type t = {
  pair : (pin * pin) option;  (** An output, and an input that a jumper may join it to. *)
  uart : (int * string) option;  (** A port, and the jumper from its TX to its RX. *)
  spi : (pin * string) option;  (** A chip select, and the jumper from bus 0's MOSI to its MISO. *)
  i2c : string option;  (** The pins of bus 0. *)
  pwm : string option;  (** The pins of modulator 0. *)
  pwm_input : (int * string * pin) option;  (** A channel, its pin, and an input to join it to. *)
}

let nothing = { pair = None; uart = None; spi = None; i2c = None; pwm = None; pwm_input = None }
let pin label port number = { label; port; number }

(* RIOT's mock has every pin that can be named, and none of them is joined to anything. *)
let is_native () = String.starts_with ~prefix:"native" (Riot.Board.name ())

let board () =
  match Riot.Board.name () with
  | "simulator" ->
    { nothing with
      pair = Some (pin "P0.4" 0 4, pin "P0.5" 0 5);
      uart = Some (1, "UART1's TX to its RX");
      spi = Some (pin "P0.6" 0 6, "SPI0's MOSI to its MISO");
      i2c = Some "I2C0";
      pwm = Some "PWM0" }
  | "nrf52840-mdk" ->
    { nothing with
      pair = Some (pin "P0.4" 0 4, pin "P0.5" 0 5);
      spi = Some (pin "P0.6" 0 6, "P0.13 to P0.14");
      i2c = Some "P0.26 and P0.27" }
  | "microbit" ->
    { nothing with
      pair = Some (pin "ring 0" 0 3, pin "ring 1" 0 2);
      i2c = Some "pins 19 and 20" }
  | "nucleo-f401re" ->
    { pair = Some (pin "D7" 0 8, pin "D4" 1 5);
      uart = Some (1, "D8 to D2");
      spi = Some (pin "D10" 1 6, "D11 to D12");
      i2c = Some "D14 and D15";
      pwm = Some "PA15, D3 and D6";
      pwm_input = Some (1, "D3", pin "D9" 2 7) }
  | "rpi-pico" ->
    { nothing with
      pair = Some (pin "GP14" 0 14, pin "GP15" 0 15);
      uart = Some (1, "GP8 to GP9");
      spi = Some (pin "GP5" 0 5, "GP3 to GP4");
      i2c = Some "GP16 and GP17";
      pwm = Some "the LED" }
  | "native32" | "native64" ->
    { nothing with pair = Some (pin "mock pin 0" 0 0, pin "mock pin 1" 0 1); pwm = Some "a mock" }
  | _ -> nothing

(* One of the board's entries. Without it, the running check is skipped. *)
let get entry =
  match entry (board ()) with
  | Some wiring -> wiring
  | None -> Check.skip "wiring.ml names no pins for it on this board"

(* Where the node's own CoAP server listens. The simulator's `--coap-port` can move it. *)
let coap_port = ref 5683

let gpio { port; number; _ } = Riot.Gpio.pin ~port number
let no_jumper ends = Check.skip ("needs a jumper from " ^ ends)
