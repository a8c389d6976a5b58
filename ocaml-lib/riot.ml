(** The board, for OCaml programs that run on RIOT OS.

    {[
      open Riot

      let () = while true do Led.toggle 0; Timer.sleep_ms 250 done
    ]}

    A firmware holds only the modules that its program uses, and the build selects
    the RIOT drivers behind them.

    {1 Failures}

    What a working program must expect of a device, such as a missing acknowledge or
    a time-out, is a [result]. Misuse is an exception: [Invalid_argument] for a pin,
    bus or setting that the board does not have, {!Busy} and {!Closed}. *)

exception Busy = Riot_handle.Busy
(** What was asked for is taken: by another handle, or by RIOT itself. *)

exception Closed = Riot_handle.Closed
(** The handle was used after it was closed. *)

(** {1 Time and events} *)

module Timer = Riot_timer
module Event = Riot_event
module Fiber = Riot_fiber
module Clock = Riot_clock

(** {1 The board} *)

module Memory = Riot_memory
module Board = Riot_board
module Power = Riot_power
module Led = Riot_led
module Button = Riot_button
module Saul = Riot_saul
module Console = Riot_console
module Update = Riot_update
module Store = Riot_store

(** {1 Peripherals} *)

module Gpio = Riot_gpio
module I2c = Riot_i2c
module Spi = Riot_spi
module Uart = Riot_uart
module Adc = Riot_adc
module Pwm = Riot_pwm
module Rng = Riot_rng
module Rtc = Riot_rtc
module Watchdog = Riot_watchdog

(** {1 Numbers} *)

module Float32 = Riot_float32

(** {1 C} *)

module Ffi = Riot_ffi

(** {1 The network} *)

module Crypto = Riot_crypto
module Ipv6 = Riot_ipv6
module Ip = Riot_ip
module Dns = Riot_dns
module Udp = Riot_udp
module Tcp = Riot_tcp
module Coap = Riot_coap
module Tls = Riot_tls
module Mqtt = Riot_mqtt
module Http = Riot_http
module Rpl = Riot_rpl
