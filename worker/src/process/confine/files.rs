//! What a confined program may open, make and remove, as rules for Landlock.

use std::{error::Error, os::fd::OwnedFd};

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    Scope, path_beneath_rules,
};

use crate::process::Allowance;

/// What compilers and engines need of the system. All of /etc or /proc would expose secrets.
const SYSTEM: &[&str] = &[
    "/bin",
    "/lib",
    "/lib32",
    "/lib64",
    "/sbin",
    "/usr",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/ld.so.conf",
    "/etc/ld.so.conf.d",
    "/etc/localtime",
    "/dev/random",
    "/dev/urandom",
    "/dev/zero",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/sys/devices/system/cpu",
    "/sys/devices/system/node",
    "/sys/kernel/mm/transparent_hugepage",
];
/// What it takes to find a host and check its certificate.
const NETWORK: &[&str] = &[
    "/etc/ca-certificates",
    "/etc/gai.conf",
    "/etc/hosts",
    "/etc/nsswitch.conf",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/certs",
    "/etc/resolv.conf",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
];

/// Confinement rests on version 2 of Landlock alone. What later versions add is a second line of defence.
pub(super) fn rules(allowance: &Allowance) -> Result<OwnedFd, Box<dyn Error>> {
    let read = AccessFs::from_read(ABI::V6);
    let all = AccessFs::from_all(ABI::V6);
    let devices = AccessFs::MakeBlock | AccessFs::MakeChar | AccessFs::IoctlDev;
    let ruleset = Ruleset::default()
        // Before version 2 (Linux 5.19) no build can move a file between its own folders.
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(ABI::V2))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(all)?
        .scope(Scope::from_all(ABI::V6))?
        .create()?
        .add_rules(path_beneath_rules(SYSTEM, read))?
        .add_rules(path_beneath_rules(
            if allowance.network { NETWORK } else { &[] },
            read,
        ))?
        .add_rules(path_beneath_rules(&allowance.read, read))?
        .add_rules(path_beneath_rules(["/dev/null"], all & !devices))?
        .add_rules(path_beneath_rules(&allowance.write, all & !devices))?;
    Ok(Option::from(ruleset).ok_or("the kernel has it switched off")?)
}
