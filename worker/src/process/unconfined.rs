use std::process::Command;

use super::Allowance;

pub(crate) fn confine(_: &mut Command, _: &Allowance) -> Result<(), String> {
    Err("only Linux can confine a program".to_owned())
}
