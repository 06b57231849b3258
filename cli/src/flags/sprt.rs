use anyhow::Result;
use clap::{Args, ValueEnum};
use evobook_campaigns::stats::{Model, Sprt};

#[derive(Args)]
#[command(next_help_heading = "SPRT")]
pub struct SprtFlags {
    /// The two hypotheses, in Elo [default: 0,5]
    #[arg(long, value_name = "E0,E1", allow_hyphen_values = true, value_parser = bounds)]
    sprt: Option<(f64, f64)>,
    /// The scale of the hypotheses [default: normalized]
    #[arg(long)]
    model: Option<ModelName>,
    /// The chance of passing a change that is worth E0 [default: 0.05]
    #[arg(long, value_name = "P")]
    alpha: Option<f64>,
    /// The chance of failing a change that is worth E1 [default: 0.05]
    #[arg(long, value_name = "P")]
    beta: Option<f64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum ModelName {
    #[value(alias = "normalised")]
    Normalized,
    Logistic,
}

impl SprtFlags {
    pub fn is_empty(&self) -> bool {
        self.sprt.is_none() && self.model.is_none() && self.alpha.is_none() && self.beta.is_none()
    }

    pub fn applied_to(&self, usual: Sprt) -> Result<Sprt> {
        let model = self.model.map_or(usual.model, |name| match name {
            ModelName::Normalized => Model::Normalized,
            ModelName::Logistic => Model::Logistic,
        });
        let (elo0, elo1) = self.sprt.unwrap_or((usual.elo0, usual.elo1));
        let sprt = Sprt {
            elo0,
            elo1,
            alpha: self.alpha.unwrap_or(usual.alpha),
            beta: self.beta.unwrap_or(usual.beta),
            model,
        };
        sprt.validate()?;
        Ok(sprt)
    }
}

pub fn bounds(text: &str) -> Result<(f64, f64), &'static str> {
    let number = |text: &str| text.trim().parse().ok();
    let pair = text
        .trim()
        .trim_matches(['[', ']', '<', '>', '{', '}'])
        .split_once(',');
    pair.and_then(|(low, high)| number(low).zip(number(high)))
        .ok_or("write two numbers, as 0,5 or -1.75,0.25")
}
