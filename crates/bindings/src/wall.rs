//! The time of day: `Riot.Clock`, and the clocks of the libraries `unix` and `ptime`.
//!
//! It counts on the millisecond clock from when it was set. A real-time clock, where there is one,
//! carries it through resets, and has the last word if the two drift apart.

use core::ops::Range;

use ocaml_riot_vm::{Result, Runtime, Service, Value, Vm, service};

use crate::rtc::{Date, Rtc, SECONDS_IN_DAY, YEARS};
use crate::time::clock::Clock;

/// The start of 2026 in Unix time. A real-time clock that shows less has not been set.
pub const ALREADY_PAST: i64 = 1_767_225_600;

/// The [`YEARS`] in milliseconds of Unix time.
const SETTABLE_MS: Range<i64> = 1_577_836_800_000..3_597_523_200_000;

/// How far a real-time clock, which shows whole seconds, may differ before it is followed.
const TOLERANCE_MS: i64 = 2000;

/// What a reset clears.
#[derive(Clone, Copy, Default)]
pub struct Setting {
    /// The Unix time in milliseconds at which the millisecond clock showed 0, if that is known.
    start: Option<i64>,
    /// The real-time clock has refused the time that was last set.
    rtc_is_stale: bool,
}

impl Setting {
    pub const UNKNOWN: Self = Self {
        start: None,
        rtc_is_stale: false,
    };
}

pub trait Wall: Clock {
    fn wall_setting(&mut self) -> Setting;
    fn keep_wall_setting(&mut self, setting: Setting);
    fn rtc(&mut self) -> Option<&mut dyn Rtc>;
}

/// Milliseconds of Unix time, if the time is known.
pub fn known_ms(board: &mut impl Wall) -> Option<i64> {
    let (mut setting, uptime) = (board.wall_setting(), board.now_ms() as i64);
    let date = board.rtc().and_then(|rtc| rtc.date().ok());
    let date = date.filter(|date| !setting.rtc_is_stale && YEARS.contains(&date.year));
    if let Some(seconds @ ALREADY_PAST..) = date.map(Date::to_unix) {
        let start = seconds * 1000 - uptime;
        if (setting.start).is_none_or(|ours| (ours - start).abs() > TOLERANCE_MS) {
            setting.start = Some(start);
            board.keep_wall_setting(setting);
        }
    }
    Some(setting.start? + uptime)
}

/// Like a computer without a clock, a board that does not know the time has booted in 1970.
fn unix_ms(board: &mut impl Wall) -> i64 {
    known_ms(board).unwrap_or_else(|| board.now_ms() as i64)
}

/// Negative if the time is not known.
fn now<B: Wall>(vm: &mut Vm<B>, (): ()) -> i64 {
    known_ms(&mut vm.board).unwrap_or(-1)
}

/// Tells whether the time is one that every real-time clock can hold.
fn set<B: Wall>(vm: &mut Vm<B>, ms: i64) -> bool {
    if !SETTABLE_MS.contains(&ms) {
        return false;
    }
    // A firmware without a real-time clock then has no calendar.
    let refuses =
        |rtc: &mut dyn Rtc| Date::from_unix(ms / 1000).is_none_or(|it| rtc.set_date(it).is_err());
    let setting = Setting {
        start: Some(ms - vm.board.now_ms() as i64),
        rtc_is_stale: vm.board.rtc().is_some_and(refuses),
    };
    vm.board.keep_wall_setting(setting);
    true
}

fn time_of_day<B: Wall>(vm: &mut Vm<B>, (): ()) -> f64 {
    unix_ms(&mut vm.board) as f64 / 1000.0
}

fn whole_seconds<B: Wall>(vm: &mut Vm<B>, (): ()) -> f64 {
    (unix_ms(&mut vm.board) / 1000) as f64
}

/// A `Unix.tm`.
fn broken_down(runtime: &mut Runtime, time: f64) -> Result<Value> {
    let seconds = time as i64;
    let Some(date) = Date::from_unix(seconds).filter(|_| !time.is_nan()) else {
        return Err(runtime.invalid_argument("Unix.gmtime"));
    };
    let days = seconds.div_euclid(SECONDS_IN_DAY);
    let (month, day) = (1, 1);
    let new_year = Date { month, day, ..date }.to_unix();
    let fields = [
        date.second,
        date.minute,
        date.hour,
        date.day,
        date.month - 1,
        date.year - 1900,
        // 1970 began on a Thursday.
        (days + 4).rem_euclid(7) as i32,
        ((seconds - new_year) / SECONDS_IN_DAY) as i32,
        0,
    ];
    runtime.block(0, fields.map(Value::int))
}

/// Ptime's pair of days and picoseconds.
fn span(runtime: &mut Runtime, ms: i64) -> Result<Value> {
    const MS_IN_DAY: i64 = SECONDS_IN_DAY * 1000;
    let picoseconds = runtime.box_int64(ms % MS_IN_DAY * 1_000_000_000)?;
    runtime.block(0, [Value::int((ms / MS_IN_DAY) as i32), picoseconds])
}

fn ptime_now<B: Wall>(vm: &mut Vm<B>, (): ()) -> Result<Value> {
    let ms = unix_ms(&mut vm.board);
    span(vm, ms)
}

fn ptime_period(runtime: &mut Runtime, (): ()) -> Result<Value> {
    span(runtime, 1)?.some(runtime)
}

/// `None`: a board knows no time zone.
fn ptime_zone(_: &mut Runtime, (): ()) -> Value {
    Value::UNIT
}

/// The build adds the service `rtc` on a board that can have it.
pub const SERVICE: Service = Service::named("wall").needs(&[&service::CLOCK]);

ocaml_riot_vm::primitives! {
    for Wall, needs SERVICE;
    now(Unit) -> Int64, World = "riot_wall_now";
    set(Int64) -> Bool, World = "riot_wall_set";
    time_of_day(Unit) -> Float, World = "unix_gettimeofday" | "caml_unix_gettimeofday";
    whole_seconds(Unit) -> Float, World = "unix_time" | "caml_unix_time";
    broken_down(Float) -> Any, World = "unix_gmtime" | "caml_unix_gmtime";
    ptime_now(Unit) -> Any, World = "ocaml_ptime_clock_now_d_ps";
    ptime_period(Unit) -> Any, World = "ocaml_ptime_clock_period_d_ps";
    ptime_zone(Unit) -> Any, World = "ocaml_ptime_clock_current_tz_offset_s";
}
