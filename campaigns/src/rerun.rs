//! A campaign that runs again, for `campaign rerun` and for the page's "Run again".

use std::mem;

use evobook_game::{Limit, job::EngineId};

use crate::{
    CampaignId, Spec,
    kinds::{Kind, Plan, matches::Match},
    parts::{Conditions, Settings},
};

/// How a rerun differs from the earlier campaign. By default it does not.
#[derive(Default)]
pub struct Changes {
    /// The name of the preset that the changes come from.
    pub preset: Option<String>,
    /// The new plan of a match or a test. Its players are ignored, since the earlier ones stay.
    pub test: Option<Match>,
    pub settings: Settings,
    pub limit: Option<Limit>,
    /// This field and the next are for the kinds other than a match or a test.
    pub games: Option<u64>,
    pub conditions: Option<Conditions>,
}

#[derive(Debug, thiserror::Error)]
pub enum RerunError {
    #[error("this campaign runs again only as it was: to change it, use `{0}` itself")]
    Unchangeable(&'static str),
    #[error("its engines have different limits, which one limit would undo: start it anew")]
    Odds,
}

impl Changes {
    /// The changes that turn a test into the preset's.
    /// The preset's first player shows the settings and the limit of both.
    pub fn of_preset(name: &str, test: &Match) -> Changes {
        let mut changes = Changes {
            preset: Some(name.to_owned()),
            test: Some(test.clone()),
            ..Changes::default()
        };
        if let Some(usual) = test.players.first() {
            changes.limit = Some(usual.limit);
            changes.settings = Settings {
                options: usual.engine.options.clone(),
                files: usual.engine.files.clone(),
                time_margin: usual.engine.time_margin,
                restarts: usual.engine.restarts.then_some(true),
            };
        }
        changes
    }

    fn apply(self, plan: &mut Plan) -> Result<(), RerunError> {
        let unchangeable = RerunError::Unchangeable(plan.name());
        if let Some(test) = self.test {
            let Plan::Match(earlier) = plan else {
                return Err(unchangeable);
            };
            let players = mem::take(&mut earlier.players);
            *earlier = Match { players, ..test };
        }
        let parts = plan.editable();
        let changes_players = self.limit.is_some() || self.settings != Settings::default();
        if changes_players && parts.players.is_empty()
            || self.games.is_some() && parts.games.is_none()
            || self.conditions.is_some() && parts.conditions.is_none()
        {
            return Err(unchangeable);
        }
        self.settings.apply(parts.players);
        if let Some(limit) = self.limit {
            let earlier = parts.players[0].limit;
            if parts.players.iter().any(|player| player.limit != earlier) {
                return Err(RerunError::Odds);
            }
            for player in parts.players {
                player.limit = limit;
            }
        }
        if let (Some(games), Some(changed)) = (parts.games, self.games) {
            *games = changed;
        }
        if let (Some(conditions), Some(changed)) = (parts.conditions, self.conditions) {
            *conditions = changed;
        }
        Ok(())
    }
}

/// The spec that runs an earlier campaign again. `builtin` is today's built-in engine.
/// It takes the place of an earlier release's, which workers no longer have.
pub fn rerun(
    id: CampaignId,
    earlier: &Spec,
    changes: Changes,
    builtin: &EngineId,
    seed: u64,
) -> Result<Spec, RerunError> {
    let mut spec = earlier.clone();
    spec.seed = seed;
    spec.rerun_of = Some(id);
    // The permission may have been somebody else's word, given while the campaign's book was public.
    spec.allow_untrusted &= !spec.private;
    if let (Some(origin), Some(preset)) = (&mut spec.origin, &changes.preset) {
        origin.preset.clone_from(preset);
    }
    changes.apply(&mut spec.plan)?;
    if let Plan::Match(test) = &mut spec.plan {
        test.least_games = 0;
    }
    for engine in spec.plan.editable().engines() {
        if matches!(engine.id, EngineId::Builtin(_)) {
            engine.id = builtin.clone();
        }
    }
    Ok(spec)
}

#[cfg(test)]
mod tests {
    use evobook_game::{
        Hash,
        job::{Engine, Opener, Side},
    };

    use super::*;

    fn builtin(identity: &str) -> EngineId {
        EngineId::Builtin(identity.into())
    }

    fn side(nodes: u64) -> Side {
        Side::new("side", Engine::new(builtin("old")), Limit::Nodes(nodes))
    }

    fn test_of(players: [Side; 2]) -> Match {
        Match {
            players: players.into(),
            ..Match::default()
        }
    }

    fn again(players: [Side; 2], changes: Changes) -> Result<Spec, RerunError> {
        let earlier = Spec::new(test_of(players), 1);
        rerun(CampaignId(1), &earlier, changes, &builtin("new"), 2)
    }

    #[test]
    fn an_opener_moves_to_todays_engine_too() {
        let mut opened = side(10);
        opened.opener = Some(Box::new(Opener {
            engine: Some(Engine::new(builtin("old"))),
            limit: Limit::Nodes(10),
            wander_centipawns: 0,
            moves: None,
        }));
        let spec = again([opened, side(10)], Changes::default()).unwrap();
        let engines = spec.plan.needs().engines();
        let ids = Vec::from_iter(engines.iter().map(|(engine, _)| &engine.id));
        assert_eq!(ids, [&builtin("new"); 3]);
    }

    #[test]
    fn a_preset_changes_only_what_the_players_share() {
        let with_files = |network: u8, table: u8| {
            let mut side = side(10);
            side.engine.set_file("EvalFile", Hash([network; 32]));
            side.engine.set_file("Table", Hash([table; 32]));
            side
        };
        let preset = test_of([with_files(8, 9), with_files(8, 9)]);
        let changes = || Changes::of_preset("long", &preset);
        let spec = again([with_files(1, 3), with_files(2, 3)], changes()).unwrap();
        let sides = spec.plan.needs().sides;
        assert_eq!(sides[0].engine.files, with_files(1, 9).engine.files);
        assert_eq!(sides[1].engine.files, with_files(2, 9).engine.files);

        let odds = again([side(400), side(10)], changes());
        assert!(matches!(odds, Err(RerunError::Odds)));
    }
}
