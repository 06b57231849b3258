#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    evobook_fuzz::packs(bytes);
});
