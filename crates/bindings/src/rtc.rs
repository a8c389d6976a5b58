//! The real-time clock, and its one alarm.

use core::ops::RangeInclusive;
use ocaml_riot_vm::{Result, Service, Value, Vm};

/// The years that every driver of RIOT can hold: SAM0 counts six bits from `RIOT_EPOCH`.
pub const YEARS: RangeInclusive<i32> = 2020..=2083;

/// OCaml's `Rtc.t`. Later dates compare as greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date {
    pub year: i32,
    /// From 1, as is the day.
    pub month: i32,
    pub day: i32,
    pub hour: i32,
    pub minute: i32,
    pub second: i32,
}

pub const SECONDS_IN_DAY: i64 = 86_400;

/// The calendar repeats after 400 years.
const DAYS_IN_ERA: i64 = 146_097;

/// The days from 1970 to the start of this year.
fn days_before(year: i32) -> i64 {
    let leap_years = |last: i32| last.div_euclid(4) - last.div_euclid(100) + last.div_euclid(400);
    i64::from(year - 1970) * 365 + i64::from(leap_years(year - 1) - leap_years(1969))
}

impl Date {
    /// Seconds since 1970.
    pub fn to_unix(self) -> i64 {
        let months = (1..self.month).map(|month| days_in_month(self.year, month));
        let days = days_before(self.year) + i64::from(months.sum::<i32>() + self.day - 1);
        days * SECONDS_IN_DAY + i64::from((self.hour * 60 + self.minute) * 60 + self.second)
    }

    /// `None` beyond some million years.
    pub fn from_unix(seconds: i64) -> Option<Self> {
        (seconds.unsigned_abs() < 1 << 50).then_some(())?;
        let days = seconds.div_euclid(SECONDS_IN_DAY);
        let time = seconds.rem_euclid(SECONDS_IN_DAY) as i32;
        // The guess is a little late.
        let mut year = 1971 + (days * 400 / DAYS_IN_ERA) as i32;
        while days_before(year) > days {
            year -= 1;
        }
        let (mut month, mut day) = (1, (days - days_before(year)) as i32 + 1);
        while day > days_in_month(year, month) {
            day -= days_in_month(year, month);
            month += 1;
        }
        Some(Self {
            year,
            month,
            day,
            hour: time / 3600,
            minute: time / 60 % 60,
            second: time % 60,
        })
    }
}

fn days_in_month(year: i32, month: i32) -> i32 {
    match month {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// The driver has refused. RIOT gives no reason that holds for every chip.
pub struct Refused;

pub type Attempt<T> = core::result::Result<T, Refused>;

/// Each date that it is given exists, and lies within [`YEARS`].
pub trait Rtc {
    fn date(&mut self) -> Attempt<Date>;
    fn set_date(&mut self, date: Date) -> Attempt<()>;
    /// Replaces the alarm. It may ring early, as on an STM32, which ignores the month and the year.
    /// It may refuse a date that has come already, and need not ring for such a date or for one
    /// that [`Self::set_date`] skips.
    /// Ringing ends [`Events::wait`](crate::event::Events::wait).
    fn set_alarm(&mut self, date: Date) -> Attempt<()>;
    fn clear_alarm(&mut self);
    /// Whether the alarm has rung since the last call.
    fn take_ring(&mut self) -> bool;
}

/// Some drivers would carry a field that is too large into the next, and others store it as it is.
fn existing<B>(vm: &mut Vm<B>, record: Value) -> Result<Date> {
    let [year, month, day, hour, minute, second] =
        core::array::from_fn(|index| vm.field(record, index as u32).as_int());
    if !YEARS.contains(&year) {
        return Err(vm.invalid_argument("Rtc: years are 2020 to 2083"));
    }
    let exists = (1..=12).contains(&month)
        && (1..=days_in_month(year, month)).contains(&day)
        && (0..24).contains(&hour)
        && (0..60).contains(&minute)
        && (0..60).contains(&second);
    if !exists {
        return Err(vm.invalid_argument("Rtc: there is no such date or time"));
    }
    Ok(Date {
        year,
        month,
        day,
        hour,
        minute,
        second,
    })
}

fn read<B: Rtc>(vm: &mut Vm<B>) -> Result<Date> {
    (vm.board.date()).map_err(|Refused| vm.failure("Rtc: the clock cannot be read"))
}

const BEYOND_THE_CLOCK: &str = "Rtc: the clock cannot hold this date";

fn now<B: Rtc>(vm: &mut Vm<B>, (): ()) -> Result<Value> {
    let date = read(vm)?;
    let fields = [
        date.year,
        date.month,
        date.day,
        date.hour,
        date.minute,
        date.second,
    ];
    vm.block(0, fields.map(Value::int))
}

fn set<B: Rtc>(vm: &mut Vm<B>, date: Value) -> Result<()> {
    let date = existing(vm, date)?;
    (vm.board.set_date(date)).map_err(|Refused| vm.invalid_argument(BEYOND_THE_CLOCK))
}

/// Sets the alarm, and tells whether its date has come. The clock is read last, so that a date
/// which comes in between is not missed.
fn arm<B: Rtc>(vm: &mut Vm<B>, date: Value) -> Result<bool> {
    let date = existing(vm, date)?;
    let attempt = vm.board.set_alarm(date);
    let has_come = read(vm)? >= date;
    if attempt.is_err() && !has_come {
        return Err(vm.invalid_argument(BEYOND_THE_CLOCK));
    }
    Ok(has_come)
}

fn disarm<B: Rtc>(vm: &mut Vm<B>, (): ()) {
    vm.board.clear_alarm();
}

fn rang<B: Rtc>(vm: &mut Vm<B>, (): ()) -> bool {
    vm.board.take_ring()
}

pub const SERVICE: Service = Service::named("rtc")
    .modules(&["rtc_utils"])
    .features(&["periph_rtc"]);

ocaml_riot_vm::primitives! {
    for Rtc, needs SERVICE;
    now(Unit) -> Any, World = "riot_rtc_now";
    set(Inspect) -> Unit, World = "riot_rtc_set";
    arm(Inspect) -> Bool, World = "riot_rtc_arm";
    disarm(Unit) -> Unit, World = "riot_rtc_disarm";
    rang(Unit) -> Bool, World = "riot_rtc_rang";
}
