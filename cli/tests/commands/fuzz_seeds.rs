//! The fuzz targets on their seeds, among which is every input that once broke a parser.

#[path = "../../../fuzz/src/lib.rs"]
mod targets;

#[test]
fn no_seed_breaks_its_parsers() {
    let families = [
        ("typed", targets::typed as fn(&[u8])),
        ("games", targets::games),
        ("uci", targets::uci),
        ("wire", targets::wire),
        ("stored", targets::stored),
        ("ledger", targets::ledger),
        ("migration", targets::migration),
        ("baseline", |bytes| _ = targets::baseline(bytes)),
        ("project", |bytes| _ = targets::project(bytes)),
        ("packs", |bytes| _ = targets::packs(bytes)),
    ];
    for (name, target) in families {
        for seed in std::fs::read_dir(format!(
            "{}/../fuzz/seeds/{name}",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap()
        {
            let path = seed.unwrap().path();
            let bytes = std::fs::read(&path).unwrap();
            assert!(
                std::panic::catch_unwind(|| target(&bytes)).is_ok(),
                "{}",
                path.display()
            );
        }
    }
}

/// A seed that is refused at its first bytes would leave the fuzzer nothing to vary.
#[test]
fn the_whole_seeds_are_read_to_their_ends() {
    let pruned = include_bytes!("../../../fuzz/seeds/baseline/pruned");
    assert!(targets::baseline(pruned).unwrap() > 0);
    let two_packs = include_bytes!("../../../fuzz/seeds/packs/two-packs");
    assert_eq!(targets::packs(two_packs), Some(3));
    for seed in [
        &include_bytes!("../../../fuzz/seeds/project/presets")[..],
        include_bytes!("../../../fuzz/seeds/project/openbench"),
    ] {
        let flags = targets::project(seed).unwrap();
        assert!(flags.contains(&"--tc=8+0.08".to_owned()), "{flags:?}");
    }
}
