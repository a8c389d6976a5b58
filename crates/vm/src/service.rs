//! What RIOT must supply for a primitive to work. A row, or a whole table, names it after `needs`.
//!
//! These are the Stdlib's services. Each binding declares its own beside its table.

/// A part of the RIOT module that a firmware has only if its program reaches it.
#[derive(Debug, PartialEq, Eq)]
pub struct Service {
    /// The module's crate compiles `src/services/NAME.rs`, if there is one, and has
    /// `cfg(service = "NAME")`.
    pub name: &'static str,
    /// For RIOT's `USEMODULE`.
    pub modules: &'static [&'static str],
    /// For RIOT's `USEPKG`.
    pub packages: &'static [&'static str],
    /// For RIOT's `FEATURES_REQUIRED`.
    pub features: &'static [&'static str],
    /// The services that come with this one.
    pub needs: &'static [&'static Service],
}

impl Service {
    /// A service that asks nothing of RIOT, until the methods below add to it.
    pub const fn named(name: &'static str) -> Self {
        Self {
            name,
            modules: &[],
            packages: &[],
            features: &[],
            needs: &[],
        }
    }

    pub const fn modules(self, modules: &'static [&'static str]) -> Self {
        Self { modules, ..self }
    }

    pub const fn packages(self, packages: &'static [&'static str]) -> Self {
        Self { packages, ..self }
    }

    pub const fn features(self, features: &'static [&'static str]) -> Self {
        Self { features, ..self }
    }

    pub const fn needs(self, needs: &'static [&'static Service]) -> Self {
        Self { needs, ..self }
    }

    /// Visits this service, and all that it needs directly or not. Some may be visited twice.
    pub fn visit(&'static self, visitor: &mut impl FnMut(&'static Service)) {
        visitor(self);
        self.needs.iter().for_each(|needed| needed.visit(visitor));
    }
}

pub const CLOCK: Service = Service::named("clock").modules(&["ztimer64_msec"]);
pub const ENTROPY: Service = Service::named("entropy").modules(&["random"]);
pub const FILES: Service = Service::named("files").modules(&["vfs_default"]);
/// The application's own externals.
pub const FOREIGN: Service = Service::named("foreign");
/// The report on memory, which times the collector's pauses.
pub const MEMORY: Service = Service::named("memory")
    .modules(&["ztimer_usec"])
    .needs(&[&MONITOR]);
pub const MONITOR: Service = Service::named("monitor");
pub const STDIN: Service = Service::named("stdin").modules(&["stdin"]);
