//! Tuning by simultaneous perturbation: every parameter is nudged at once, and one pair of games
//! says which way was better.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

/// A UCI option to tune.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub integer: bool,
    pub start: f64,
    pub min: f64,
    pub max: f64,
    /// The size of the perturbation in the last iteration.
    pub c_end: f64,
    /// The learning rate in the last iteration.
    pub r_end: f64,
}

/// How the gains decay over a run. An iteration is one pair of games.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    pub iterations: u64,
    /// Spall's A, which damps the first steps.
    pub stability: f64,
    pub alpha: f64,
    pub gamma: f64,
}

/// One parameter's perturbation `c` and learning rate `r` in one iteration.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Gains {
    pub c: f64,
    pub r: f64,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ParameterError {
    #[error("line {line}: {reason}")]
    Line { line: usize, reason: String },
    #[error("there are no parameters: write one on each line, as `{FORMAT}`")]
    Empty,
}

const FORMAT: &str = "name, int|float, start, min, max, c_end, r_end";

/// Reads OpenBench's lines, `name, int|float, start, min, max, c_end, r_end`, and fishtest's, which omit the type.
///
/// Without a type, a parameter is an integer if its start and limits are.
pub fn parse(text: &str) -> Result<Vec<Parameter>, ParameterError> {
    let mut parameters = Vec::new();
    let mut names = HashSet::new();
    for (index, line) in text.replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
        let refuse = |reason| ParameterError::Line {
            line: index + 1,
            reason,
        };
        let line = line.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | ','));
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let parameter = parse_line(line).map_err(refuse)?;
        if !names.insert(parameter.name.to_lowercase()) {
            return Err(refuse(format!("{} is listed twice", parameter.name)));
        }
        parameters.push(parameter);
    }
    if parameters.is_empty() {
        Err(ParameterError::Empty)
    } else {
        Ok(parameters)
    }
}

impl Schedule {
    /// A schedule with the customary decay.
    pub fn new(iterations: u64) -> Schedule {
        Schedule {
            iterations,
            stability: 0.1 * iterations as f64,
            alpha: 0.602,
            gamma: 0.101,
        }
    }

    /// The gains in iteration `k`, counted from 1.
    pub fn gains(&self, parameter: &Parameter, k: u64) -> Gains {
        let last = self.iterations.max(1) as f64;
        let k = k.max(1) as f64;
        let c = parameter.c_end * libm::pow(last / k, self.gamma);
        let decay = libm::pow((self.stability + last) / (self.stability + k), self.alpha);
        Gains {
            c,
            r: parameter.r_end * parameter.c_end * parameter.c_end * decay / (c * c),
        }
    }
}

impl Parameter {
    pub fn validate(&self) -> Result<(), String> {
        let Parameter {
            name,
            integer,
            start,
            min,
            max,
            c_end,
            r_end,
        } = self;
        let fault = if name.is_empty() || name.contains(char::is_control) {
            return Err("a parameter needs a printable name".into());
        } else if ![start, min, max, c_end, r_end]
            .iter()
            .all(|number| number.is_finite())
        {
            "its numbers must be finite"
        } else if min >= max {
            "min must be below max"
        } else if start < min || start > max {
            "start must lie between min and max"
        } else if *c_end <= 0.0 || *r_end <= 0.0 {
            "c_end and r_end must be above 0"
        } else if *integer && (min.fract() != 0.0 || max.fract() != 0.0) {
            "an integer's min and max must be whole numbers"
        } else {
            return Ok(());
        };
        Err(format!("{name}: {fault}"))
    }

    /// The values that the plus and the minus side play.
    ///
    /// `sign` is +1 or -1. An integer is rounded by `dither`, uniform in [0, 1), so that it is right on average.
    pub fn perturb(&self, theta: f64, gains: Gains, sign: f64, dither: f64) -> [f64; 2] {
        [theta + sign * gains.c, theta - sign * gains.c].map(|value| {
            if self.integer {
                (value + dither).floor()
            } else {
                value
            }
            .clamp(self.min, self.max)
        })
    }

    /// Theta after the plus side's result, with the gains and sign from when the games were issued.
    pub fn update(&self, theta: f64, gains: Gains, sign: f64, wins_minus_losses: i64) -> f64 {
        (theta + gains.r * gains.c * sign * wins_minus_losses as f64).clamp(self.min, self.max)
    }
}

fn parse_line(line: &str) -> Result<Parameter, String> {
    let fields: Vec<&str> = line
        .split(',')
        .map(|field| field.trim().trim_matches('"'))
        .collect();
    let (name, integer, texts) = match fields[..] {
        [name, kind, ref texts @ ..] if kind.eq_ignore_ascii_case("int") => {
            (name, Some(true), texts)
        }
        [name, kind, ref texts @ ..] if kind.eq_ignore_ascii_case("float") => {
            (name, Some(false), texts)
        }
        [name, ref texts @ ..] => (name, None, texts),
        [] => ("", None, &[][..]),
    };
    let numbers = texts
        .iter()
        .map(|text| {
            text.parse()
                .map_err(|_| format!("{text:?} is not a number: expected `{FORMAT}`"))
        })
        .collect::<Result<Vec<f64>, _>>()?;
    let [start, min, max, c_end, r_end] = numbers[..] else {
        return Err(format!(
            "found {} numbers where 5 belong: expected `{FORMAT}`",
            numbers.len()
        ));
    };
    let integer = integer.unwrap_or([start, min, max].iter().all(|number| number.fract() == 0.0));
    let parameter = Parameter {
        name: name.to_owned(),
        integer,
        start,
        min,
        max,
        c_end,
        r_end,
    };
    parameter.validate().map(|()| parameter)
}
