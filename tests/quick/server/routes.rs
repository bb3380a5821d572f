//! Which paths and methods each port answers.

use ureq::http::Request;

use crate::support::Webhook;
use crate::support::net::client_trusting;
use crate::support::wire::review;

#[test]
fn each_port_answers_its_own_paths_and_methods() {
    let webhook = Webhook::start(&[]);
    let client = client_trusting(&webhook.certificate.pem);
    let admin = |path| format!("http://{}{path}", webhook.admin_address);
    for (method, url, status, (header, value)) in [
        // The API server adds its timeout to the path.
        ("POST", webhook.url("/mutate?timeout=3s"), 200, ("content-type", "application/json")),
        ("POST", webhook.url("/validate"), 200, ("content-type", "application/json")),
        ("GET", webhook.url("/mutate"), 405, ("allow", "POST")),
        ("POST", webhook.url("/mutate/more"), 404, ("content-type", "text/plain")),
        ("GET", webhook.url("/metrics"), 404, ("content-type", "text/plain")),
        ("GET", admin("/readyz?verbose"), 200, ("content-type", "text/plain")),
        ("HEAD", admin("/healthz"), 200, ("content-type", "text/plain")),
        ("GET", admin("/metrics"), 200, ("content-type", "application/openmetrics-text")),
        ("DELETE", admin("/metrics"), 405, ("allow", "GET,HEAD")),
        ("GET", admin("/mutate"), 404, ("content-type", "text/plain")),
    ] {
        let request = Request::builder().method(method).uri(&url);
        let response = match method {
            "POST" => client.run(request.body(review()).unwrap()),
            _ => client.run(request.body(()).unwrap()),
        };
        let response = response.unwrap();
        assert_eq!(response.status(), status, "{method} {url}");
        assert!(response.headers()[header].to_str().unwrap().starts_with(value), "{method} {url}");
    }
}
