//! Which campaigns a list has, and its pages.

use chrono::{DateTime, NaiveDate, NaiveTime};
use evobook_campaigns::{
    CampaignId, CampaignView,
    kinds::{KIND_NAMES, Kind},
};
use serde::{Deserialize, Serialize};

use crate::{ApiError, CampaignList};

const USUAL_LIMIT: usize = 100;
const GREATEST_LIMIT: usize = 500;
const UNFINISHED: &str = "unfinished";
const STATES: [&str; 7] = [
    "preflight",
    "running",
    "paused",
    "finished",
    "stopped",
    "failed",
    UNFINISHED,
];

/// A filter on campaigns, as a query or a form gives it. An empty field admits every campaign.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CampaignFilter {
    pub engine: String,
    pub branch: String,
    /// The start of a commit's id.
    pub commit: String,
    pub author: String,
    pub kind: String,
    pub state: String,
    /// A date, a time or Unix seconds, from which on it was started.
    pub since: String,
    /// The number of campaigns on a page.
    pub limit: String,
    /// The `next` of the page before.
    #[serde(alias = "next")]
    pub from: String,
}

impl CampaignFilter {
    pub fn unfinished() -> CampaignFilter {
        CampaignFilter {
            state: UNFINISHED.to_owned(),
            ..CampaignFilter::default()
        }
    }

    pub fn page<'a>(
        &self,
        newest_first: impl Iterator<Item = &'a CampaignView>,
    ) -> Result<CampaignList, ApiError> {
        check_choice("state", &self.state, &STATES)?;
        check_choice("kind", &self.kind, &KIND_NAMES)?;
        let since = self.earliest_start()?;
        let limit = self.page_size()?;
        let from: Option<CampaignId> = match self.from.trim() {
            "" => None,
            id => Some(id.parse().map_err(ApiError::Invalid)?),
        };
        let mut admitted = newest_first.filter(|view| {
            from.is_none_or(|from| view.id <= from) && view.started_at >= since && self.admits(view)
        });
        let campaigns = Vec::from_iter(admitted.by_ref().take(limit).map(CampaignView::abridged));
        let next = admitted.next().map(|view| view.id);
        Ok(CampaignList { campaigns, next })
    }

    /// Whether the campaign passes the filter, whatever its age and its page.
    pub fn admits(&self, view: &CampaignView) -> bool {
        let passes = |field: &str, is_met: &dyn Fn(&str) -> bool| {
            field.trim().is_empty() || is_met(field.trim())
        };
        let is_engine = |engine: &str| {
            let own = view.engine();
            own.is_some_and(|name| name.eq_ignore_ascii_case(engine))
        };
        let has_branch = |branch: &str| {
            let mut commits = view.spec.origin.iter().flat_map(|origin| &origin.commits);
            commits.any(|commit| commit.branch == branch)
        };
        let has_commit = |start: &str| {
            let engines = view.spec.plan.needs().engines();
            let mut ids = engines.iter().filter_map(|(engine, _)| engine.id.commit());
            ids.any(|id| id.starts_with(&start.to_lowercase()))
        };
        let is_state = |state: &str| {
            state.eq_ignore_ascii_case(&view.state.to_string())
                || state.eq_ignore_ascii_case(UNFINISHED) && !view.state.has_ended()
        };
        passes(&self.state, &is_state)
            && passes(&self.kind, &|kind| view.kind().eq_ignore_ascii_case(kind))
            && passes(&self.author, &|name| view.author.eq_ignore_ascii_case(name))
            && passes(&self.engine, &is_engine)
            && passes(&self.branch, &has_branch)
            && passes(&self.commit, &has_commit)
    }

    fn page_size(&self) -> Result<usize, ApiError> {
        if self.limit.trim().is_empty() {
            return Ok(USUAL_LIMIT);
        }
        match self.limit.trim().parse::<usize>() {
            Ok(limit @ 1..) => Ok(limit.min(GREATEST_LIMIT)),
            _ => Err(ApiError::invalid("a limit is a whole number from 1 up")),
        }
    }

    fn earliest_start(&self) -> Result<u64, ApiError> {
        const YEAR_DIGITS: usize = 4;
        let text = self.since.trim();
        if text.is_empty() {
            return Ok(0);
        }
        if text.len() != YEAR_DIGITS
            && let Ok(seconds) = text.parse()
        {
            return Ok(seconds);
        }
        let first_days = [
            text.to_owned(),
            format!("{text}-01"),
            format!("{text}-01-01"),
        ];
        let day = first_days
            .iter()
            .find_map(|day| day.parse::<NaiveDate>().ok());
        let seconds = match (day, DateTime::parse_from_rfc3339(text)) {
            (Some(day), _) => day.and_time(NaiveTime::MIN).and_utc().timestamp(),
            (None, Ok(time)) => time.timestamp(),
            (None, Err(_)) => {
                return Err(ApiError::Invalid(format!(
                    "since is {text:.40?}: write 2026, 2026-05, 2026-05-31, 2026-05-31T18:00:00Z or Unix seconds"
                )));
            }
        };
        Ok(seconds.max(0) as u64)
    }
}

fn check_choice(field: &str, text: &str, choices: &[&str]) -> Result<(), ApiError> {
    let text = text.trim().to_lowercase();
    if text.is_empty() || choices.contains(&text.as_str()) {
        return Ok(());
    }
    Err(ApiError::Invalid(format!(
        "{field} is {text:.40?}: write one of {}",
        choices.join(", ")
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn since_takes_dates_times_and_unix_seconds() {
        let seconds = |since: &str| {
            let filter = CampaignFilter {
                since: since.into(),
                ..CampaignFilter::default()
            };
            filter.earliest_start().ok()
        };
        for new_year in [
            "2026",
            "2026-01",
            " 2026-01-01",
            "2026-01-01T02:00:00+02:00",
            "1767225600",
        ] {
            assert_eq!(seconds(new_year), Some(1_767_225_600), "{new_year}");
        }
        assert_eq!(seconds("2026-13"), None);
        assert_eq!(seconds("yesterday"), None);
    }
}
