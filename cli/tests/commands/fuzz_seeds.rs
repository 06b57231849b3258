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
