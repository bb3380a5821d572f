use std::time::Duration;

use rustls::RootCertStore;
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::ServerCertVerifier;
use rustls::pki_types::UnixTime;

use super::*;
use crate::server::tls::certificate::provider;

const NAME: &str = "sparkfit.sparkfit.svc";

fn issuance() -> Issuance {
    Issuance {
        names: vec![NAME.try_into().unwrap()],
        lifetime: SignedDuration::from_hours(90 * 24),
        ca_lifetime: SignedDuration::from_hours(365 * 24),
    }
}

fn day(number: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + number * 86_400).unwrap()
}

fn fresh() -> Keys {
    Keys::default().renewed(&issuance(), day(0), false).unwrap()
}

/// Whether a client that holds `bundle` accepts the certificate in `keys`.
fn trusts(bundle: &str, keys: &Keys, now: Timestamp) -> bool {
    let mut roots = RootCertStore::empty();
    // Unlike the API server, rustls does not look at a root's dates.
    let cas = CertificateDer::pem_slice_iter(bundle.as_bytes()).map(Result::unwrap);
    roots.add_parsable_certificates(cas.filter(|ca| now < expiry(ca).unwrap()));
    let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), provider().into());
    let leaf = &keys.serving_key(now).unwrap().key.cert[0];
    let now = UnixTime::since_unix_epoch(Duration::try_from(now.as_duration()).unwrap());
    verifier.build().is_ok_and(|verifier| {
        let verdict = verifier.verify_server_cert(leaf, &[], &NAME.try_into().unwrap(), &[], now);
        verdict.is_ok()
    })
}

#[test]
fn new_keys_are_p256_and_a_stored_ca_on_another_curve_goes_on_signing() {
    let curve = |pem: &str| KeyPair::from_pem(pem).unwrap().algorithm();
    let Keys { ca_key, key, .. } = fresh();
    assert_eq!([curve(&ca_key), curve(&key)], [&PKCS_ECDSA_P256_SHA256; 2]);

    let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap();
    let ca_bundle = ca_params(&issuance(), day(0)).unwrap().self_signed(&key).unwrap().pem();
    let stored = Keys { ca_bundle, ca_key: key.serialize_pem(), ..Keys::default() };
    let renewed = stored.renewed(&issuance(), day(1), true).unwrap();
    assert!(renewed.ca_key == stored.ca_key && trusts(&stored.ca_bundle, &renewed, day(1)));
}

#[test]
fn a_certificate_is_renewed_when_a_third_of_its_life_is_left() {
    let keys = fresh();
    assert!(keys.renewed(&issuance(), day(60), true).unwrap() == keys);
    let renewed = keys.renewed(&issuance(), day(61), true).unwrap();
    assert_eq!(renewed.serving_key(day(61)).unwrap().expires, day(151));
    assert_eq!(renewed.ca_bundle, keys.ca_bundle);
}

#[test]
fn a_client_or_a_replica_that_lags_by_a_round_is_never_left_out() {
    let mut keys = fresh();
    let mut new_cas = 0;
    for now in (1..800).step_by(4).map(day) {
        let next = keys.renewed(&issuance(), now, true).unwrap();
        assert!(trusts(&keys.ca_bundle, &next, now), "old bundle at {now}");
        assert!(trusts(&next.ca_bundle, &keys, now), "old leaf at {now}");
        assert!(next.ca_bundle.matches("BEGIN").count() <= 2);
        new_cas += usize::from(next.ca_key != keys.ca_key);
        keys = next;
    }
    assert_eq!(new_cas, 3);
}

#[test]
fn a_new_ca_signs_nothing_until_clients_have_it() {
    let keys = fresh().renewed(&issuance(), day(240), true).unwrap();
    let both = keys.renewed(&issuance(), day(245), true).unwrap();
    assert_ne!(both.ca_bundle, keys.ca_bundle);
    assert_eq!(both.cert, keys.cert);
    assert!(both.renewed(&issuance(), day(246), false).unwrap() == both);
    let switched = both.renewed(&issuance(), day(246), true).unwrap();
    assert!(!trusts(&keys.ca_bundle, &switched, day(246)));
    assert!(trusts(&both.ca_bundle, &switched, day(246)));
}

#[test]
fn a_damaged_part_is_made_again_and_then_left_alone() {
    let parts: [fn(&mut Keys) -> &mut String; 4] = [
        |keys| &mut keys.ca_bundle,
        |keys| &mut keys.ca_key,
        |keys| &mut keys.cert,
        |keys| &mut keys.key,
    ];
    for part in parts {
        let foreign = part(&mut fresh()).clone();
        for damage in ["", "text", &foreign[..100], &foreign] {
            let mut keys = fresh();
            damage.clone_into(part(&mut keys));
            let healed = keys.renewed(&issuance(), day(1), false).unwrap();
            assert!(trusts(&healed.ca_bundle, &healed, day(1)));
            assert!(healed.renewed(&issuance(), day(1), false).unwrap() == healed);
        }
    }
}

#[test]
fn keys_that_expired_while_nothing_ran_are_replaced_at_once() {
    let keys = fresh().renewed(&issuance(), day(400), false).unwrap();
    assert!(trusts(&keys.ca_bundle, &keys, day(400)));
    assert_eq!(keys.ca_bundle.matches("BEGIN").count(), 1);
}

#[test]
fn a_new_name_gets_a_new_certificate_from_the_same_ca() {
    let mut other = issuance();
    other.names = vec!["other.svc".try_into().unwrap()];
    let old = Keys::default().renewed(&other, day(0), false).unwrap();
    assert!(!trusts(&old.ca_bundle, &old, day(0)));
    let new = old.renewed(&issuance(), day(0), false).unwrap();
    assert!(trusts(&old.ca_bundle, &new, day(0)));
}
