//! Somebody else's mutating webhook. It defaults a missing CPU limit, and like Kubeflow's it
//! overwrites the memory limit when told to, or the CPU request.

use std::net::SocketAddr;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;

use crate::harness::Cluster;
use crate::support::net::Certificate;

pub const MEMORY_LIMIT: &str = "example.test/memory-limit";
pub const CPU_REQUEST: &str = "example.test/cpu-request";
/// A namespace's label, whose value is one of [`ORDERS`].
pub const LABEL: &str = "example.test/mutator";
/// The API server calls configurations in the order of their names.
pub const ORDERS: [&str; 2] = ["before-sparkfit", "then-after-sparkfit"];

/// It serves until the result is dropped.
pub fn start(cluster: &Cluster) -> Runtime {
    let dir = tempfile::TempDir::new().unwrap();
    let certificate = Certificate::create_in(dir.path());
    let runtime = Runtime::new().unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    for order in ORDERS {
        let path = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
        cluster
            .api
            .create(path, &configuration(order, listener.local_addr().unwrap(), &certificate.pem))
            .unwrap();
    }

    let chain = vec![CertificateDer::from_pem_file(&certificate.cert_file).unwrap()];
    let key = PrivateKeyDer::from_pem_file(&certificate.key_file).unwrap();
    #[expect(deprecated, reason = "loopback needs no post-quantum key exchange")]
    let provider = rustls::crypto::ring::default_provider();
    let acceptor = TlsAcceptor::from(Arc::new(
        ServerConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .unwrap(),
    ));
    let service = service_fn(async |request: Request<Incoming>| {
        let review = request.collect().await.unwrap().to_bytes();
        Response::builder()
            .header("content-type", "application/json")
            .body(answer(&review).to_string())
    });
    runtime.spawn(async move {
        while let Ok((tcp, _)) = listener.accept().await {
            let handshake = acceptor.accept(tcp);
            tokio::spawn(async move {
                http1::Builder::new()
                    .serve_connection(TokioIo::new(handshake.await.ok()?), service)
                    .await
                    .ok()
            });
        }
    });
    runtime
}

fn configuration(order: &str, address: SocketAddr, ca: &str) -> Value {
    let hook = json!({
        "name": "mutator.example.test",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"url": format!("https://{address}/"), "caBundle": BASE64_STANDARD.encode(ca)},
        "namespaceSelector": {"matchLabels": {LABEL: order}},
        "rules": [{"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]}],
    });
    json!({"metadata": {"name": order}, "webhooks": [hook]})
}

fn answer(review: &[u8]) -> Value {
    let request = &serde_json::from_slice::<Value>(review).unwrap()["request"];
    let pod = &request["object"];
    let mut resources = pod["spec"]["containers"][0]["resources"].clone();
    if resources["limits"]["cpu"].is_null() {
        resources["limits"]["cpu"] = "2".into();
    }
    for (annotation, side, resource) in
        [(MEMORY_LIMIT, "limits", "memory"), (CPU_REQUEST, "requests", "cpu")]
    {
        if let Some(amount) = pod["metadata"]["annotations"].get(annotation) {
            resources[side][resource] = amount.clone();
        }
    }
    let patch = json!([{"op": "add", "path": "/spec/containers/0/resources", "value": resources}]);
    let response = json!({"uid": request["uid"], "allowed": true, "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(patch.to_string())});
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
}
