//! The built-in CA: what to issue and when, as a function of the stored keys and the time.
//!
//! A CA is renewed in three steps, so that some trusted CA has always signed what is served: the
//! new one joins the bundle; once clients have that bundle it signs a new certificate; and the old
//! one leaves when it expires.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose, PKCS_ECDSA_P256_SHA256,
};
use rustls::client::verify_server_name;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::server::ParsedCertificate;
use time::OffsetDateTime;
use x509_parser::parse_x509_certificate;

use super::certificate::{ServingKey, expiry};

/// Certificates are backdated, since the API server's clock may be behind ours.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_hours(1);

pub struct Issuance {
    pub names: Vec<ServerName<'static>>,
    pub lifetime: SignedDuration,
    pub ca_lifetime: SignedDuration,
}

/// Everything that is stored, as PEM. Any part may be missing or damaged.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Keys {
    /// The CAs to trust, newest first.
    pub ca_bundle: String,
    /// The key of the newest CA.
    pub ca_key: String,
    pub cert: String,
    pub key: String,
}

impl Keys {
    /// These keys with whatever is due or unusable replaced.
    ///
    /// `distributed` says that clients have had time to learn `self.ca_bundle`.
    pub fn renewed(
        &self,
        issuance: &Issuance,
        now: Timestamp,
        mut distributed: bool,
    ) -> anyhow::Result<Self> {
        let is_due = |key: &ServingKey, lifetime| now.duration_until(key.expires) < lifetime / 3;
        let mut keys = self.clone();
        let mut cas: Vec<_> = CertificateDer::pem_slice_iter(self.ca_bundle.as_bytes())
            .flatten()
            .filter(|ca| expiry(ca).is_ok_and(|expires| now < expires))
            .collect();

        let signer = cas.first().and_then(|ca| {
            KeyPair::from_pem(&self.ca_key).ok()?;
            ServingKey::parse(pem(ca).as_bytes(), self.ca_key.as_bytes(), now).ok()
        });
        if signer.is_none_or(|ca| is_due(&ca, issuance.ca_lifetime)) {
            let key = new_key()?;
            cas.insert(0, ca_params(issuance, now)?.self_signed(&key)?.into());
            keys.ca_key = key.serialize_pem();
            distributed = false;
        }
        keys.ca_bundle = cas.iter().map(pem).collect();

        let keep = self.serving_key(now).is_ok_and(|serving| {
            let leaf = &serving.key.cert[0];
            let usable = has_names(leaf, issuance) && cas.iter().any(|ca| is_signed_by(leaf, ca));
            let current = is_signed_by(leaf, &cas[0]) && !is_due(&serving, issuance.lifetime);
            usable && (current || !distributed)
        });
        if !keep {
            let issuer = Issuer::from_ca_cert_der(&cas[0], KeyPair::from_pem(&keys.ca_key)?)?;
            let key = new_key()?;
            keys.cert = leaf_params(issuance, now)?.signed_by(&key, &issuer)?.pem();
            keys.key = key.serialize_pem();
        }
        Ok(keys)
    }

    pub fn serving_key(&self, now: Timestamp) -> anyhow::Result<ServingKey> {
        ServingKey::parse(self.cert.as_bytes(), self.key.as_bytes(), now)
    }
}

/// rcgen's default is P-384, which takes ring many times as long to sign each handshake with.
fn new_key() -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)
}

fn ca_params(issuance: &Issuance, now: Timestamp) -> anyhow::Result<CertificateParams> {
    let name = format!("sparkfit CA {now:.0}");
    let mut params = params(&name, Vec::new(), now, issuance.ca_lifetime)?;
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    Ok(params)
}

fn leaf_params(issuance: &Issuance, now: Timestamp) -> anyhow::Result<CertificateParams> {
    let names = issuance.names.iter().map(|name| name.to_str().into_owned());
    let mut params = params("sparkfit", names.collect(), now, issuance.lifetime)?;
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    params.use_authority_key_identifier_extension = true;
    Ok(params)
}

fn params(
    subject: &str,
    names: Vec<String>,
    now: Timestamp,
    lifetime: SignedDuration,
) -> anyhow::Result<CertificateParams> {
    let mut params = CertificateParams::new(names)?;
    params.distinguished_name.push(DnType::CommonName, subject);
    params.not_before = OffsetDateTime::from_unix_timestamp((now - CLOCK_SKEW).as_second())?;
    params.not_after = OffsetDateTime::from_unix_timestamp((now + lifetime).as_second())?;
    Ok(params)
}

fn has_names(leaf: &CertificateDer, issuance: &Issuance) -> bool {
    ParsedCertificate::try_from(leaf).is_ok_and(|leaf| {
        let mut names = issuance.names.iter();
        names.all(|name| verify_server_name(&leaf, name).is_ok())
    })
}

fn is_signed_by(leaf: &[u8], ca: &[u8]) -> bool {
    match (parse_x509_certificate(leaf), parse_x509_certificate(ca)) {
        (Ok((_, leaf)), Ok((_, ca))) => leaf.verify_signature(Some(ca.public_key())).is_ok(),
        _ => false,
    }
}

fn pem(certificate: &CertificateDer) -> String {
    let lines = certificate.chunks(48);
    let body: String = lines.map(|line| BASE64_STANDARD.encode(line) + "\n").collect();
    format!("-----BEGIN CERTIFICATE-----\n{body}-----END CERTIFICATE-----\n")
}

#[cfg(test)]
mod tests;
