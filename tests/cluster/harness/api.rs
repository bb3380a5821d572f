//! The Kubernetes REST API, on untyped JSON.

use std::io::{BufRead, BufReader};

use serde_json::Value;
use ureq::Agent;
use ureq::http::{Method, Request};

use crate::support::net::client_trusting;

pub fn pods(namespace: &str) -> String {
    format!("/api/v1/namespaces/{namespace}/pods")
}

pub fn config_maps(namespace: &str) -> String {
    format!("/api/v1/namespaces/{namespace}/configmaps")
}

pub fn records(namespace: &str) -> String {
    format!("/apis/sparkfit.dev/v1alpha1/namespaces/{namespace}/sparkjobrecords")
}

/// A client of one API server, as one user. Paths may carry a query.
#[derive(Clone)]
pub struct Api {
    pub url: String,
    token: String,
    client: Agent,
}

/// A 2xx answer. A body that is not JSON, such as that of `/metrics`, is a JSON string.
#[derive(Debug)]
pub struct Reply {
    pub code: u16,
    pub body: Value,
    pub warnings: Vec<String>,
}

/// Any other answer. Getting no answer is a panic, so it can't pass for a refusal.
#[derive(Debug)]
pub struct Refusal {
    pub code: u16,
    pub message: String,
    pub body: Value,
    pub warnings: Vec<String>,
}

const JSON: &str = "application/json";

impl Api {
    pub(super) fn new(url: &str, ca: &str, token: &str) -> Self {
        Self { url: url.to_owned(), token: token.to_owned(), client: client_trusting(ca) }
    }

    pub fn get(&self, path: &str) -> Result<Reply, Refusal> {
        self.send(Method::GET, path, JSON, None)
    }

    /// The items of a collection that must be readable.
    #[track_caller]
    pub fn list(&self, path: &str) -> Vec<Value> {
        serde_json::from_value(self.get(path).unwrap().body["items"].take()).unwrap()
    }

    /// How many items a collection that must be readable has.
    #[track_caller]
    pub fn count(&self, path: &str) -> usize {
        let page = self.get(&format!("{path}?limit=1")).unwrap().body;
        let rest = page["metadata"]["remainingItemCount"].as_u64().unwrap_or_default();
        page["items"].as_array().unwrap().len() + usize::try_from(rest).unwrap()
    }

    /// Each object of a collection as it is now, and again at every change, until the server stops.
    pub fn watch(&self, path: &str) -> impl Iterator<Item = Value> + use<> {
        let events = self.watch_text(path).map_while(|line| serde_json::from_str(&line).ok());
        events.map(|mut event: Value| event["object"].take())
    }

    /// The same as events that have yet to be parsed.
    pub fn watch_text(&self, path: &str) -> impl Iterator<Item = String> + use<> {
        let request = self.client.get(format!("{}{path}?watch=1&timeoutSeconds=86400", self.url));
        let request = request.header("Authorization", format!("Bearer {}", self.token));
        let response = request.config().timeout_global(None).build().call().unwrap();
        assert_eq!(response.status(), 200, "watching {path}");
        BufReader::new(response.into_body().into_reader()).lines().map_while(Result::ok)
    }

    pub fn create(&self, path: &str, object: &Value) -> Result<Reply, Refusal> {
        self.send(Method::POST, path, JSON, Some(object))
    }

    pub fn dry_run(&self, path: &str, object: &Value) -> Result<Reply, Refusal> {
        self.create(&format!("{path}?dryRun=All"), object)
    }

    /// Sends an array as a JSON Patch, and an object as a merge patch.
    pub fn patch(&self, path: &str, change: &Value) -> Result<Reply, Refusal> {
        let kind = if change.is_array() { "json" } else { "merge" };
        self.send(Method::PATCH, path, &format!("application/{kind}-patch+json"), Some(change))
    }

    /// Sends a strategic merge patch, which merges containers by name, as a resize needs.
    pub fn strategic_patch(&self, path: &str, change: &Value) -> Result<Reply, Refusal> {
        self.send(Method::PATCH, path, "application/strategic-merge-patch+json", Some(change))
    }

    pub fn delete(&self, path: &str) -> Result<Reply, Refusal> {
        self.send(Method::DELETE, path, JSON, None)
    }

    /// The API server's own metrics.
    pub fn metrics(&self) -> String {
        serde_json::from_value(self.get("/metrics").unwrap().body).unwrap()
    }

    pub(super) fn is_ready(&self) -> bool {
        let request = self.client.get(format!("{}/readyz", self.url));
        let response = request.header("Authorization", format!("Bearer {}", self.token)).call();
        response.is_ok_and(|response| response.status().is_success())
    }

    fn send(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: Option<&Value>,
    ) -> Result<Reply, Refusal> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("Authorization", format!("Bearer {}", self.token))
            .header("Content-Type", content_type)
            .body(body.map(Value::to_string).unwrap_or_default())
            .unwrap();
        let response = self.client.run(request);
        let (head, body) = response.unwrap_or_else(|error| panic!("{path}: {error}")).into_parts();

        let code = head.status.as_u16();
        let text = body.into_with_config().read_to_string().unwrap();
        let body = serde_json::from_str(&text).unwrap_or(Value::String(text));
        let warnings = head.headers.get_all("Warning").iter();
        let warnings = warnings.map(|header| warning_text(header.as_bytes())).collect();
        if head.status.is_success() {
            return Ok(Reply { code, body, warnings });
        }
        let message = body["message"].as_str().map_or_else(|| body.to_string(), str::to_owned);
        Err(Refusal { code, message, body, warnings })
    }
}

/// The header is `299 - "text"`, with quotes and backslashes escaped as in JSON.
fn warning_text(header: &[u8]) -> String {
    serde_json::from_slice(header.strip_prefix(b"299 - ").unwrap()).unwrap()
}
