//! Where the time of day is kept.

use crate::Riot;
use crate::shared::Shared;
use ocaml_riot_bindings::rtc::Rtc;
use ocaml_riot_bindings::wall::{Setting, Wall};

static SETTING: Shared<Setting> = Shared::new(Setting::UNKNOWN);

impl Wall for Riot {
    fn wall_setting(&mut self) -> Setting {
        SETTING.get()
    }

    fn keep_wall_setting(&mut self, setting: Setting) {
        SETTING.set(setting);
    }

    fn rtc(&mut self) -> Option<&mut dyn Rtc> {
        #[cfg(service = "rtc")]
        return Some(self);
        #[cfg(not(service = "rtc"))]
        None
    }
}
