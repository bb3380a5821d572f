//! The routes `/mutate` and `/validate`.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{CONNECTION, CONTENT_TYPE, HeaderValue};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;

use super::body;
use crate::webhook::room::Room;
use crate::webhook::{Admission, Hook, Unanswered};

struct Hooks {
    admission: Arc<Admission>,
    room: Room,
    rejected: Family<[(&'static str, u16); 1], Counter>,
}

pub fn router(admission: Arc<Admission>, registry: &mut Registry) -> Router {
    let hooks = Hooks { admission, room: body::room(), rejected: Family::default() };
    registry.register(
        "requests_rejected",
        "Requests whose body was too large, too slow, broken or one too many",
        hooks.rejected.clone(),
    );
    Router::new()
        .route("/mutate", post(|hooks, body| review(hooks, Hook::Mutate, body)))
        .route("/validate", post(|hooks, body| review(hooks, Hook::Validate, body)))
        .method_not_allowed_fallback((StatusCode::METHOD_NOT_ALLOWED, "this path takes POST\n"))
        .fallback((StatusCode::NOT_FOUND, "try /mutate or /validate\n"))
        .with_state(Arc::new(hooks))
}

async fn review(State(hooks): State<Arc<Hooks>>, hook: Hook, body: Body) -> Response {
    let (body, _permit) = match body::read(body, &hooks.room).await {
        Ok(read) => read,
        Err(rejection) => {
            let status = rejection.status();
            hooks.rejected.get_or_create(&[("code", status.as_u16())]).inc();
            return (status, [(CONNECTION, "close")], format!("{rejection}\n")).into_response();
        }
    };
    match hooks.admission.clone().answer(hook, body).await {
        Ok(json) => {
            ([(CONTENT_TYPE, HeaderValue::from_static("application/json"))], json).into_response()
        }
        Err(error) => {
            let status = match error {
                Unanswered::Malformed(_) => StatusCode::BAD_REQUEST,
                Unanswered::Panicked(_) => StatusCode::INTERNAL_SERVER_ERROR,
            };
            (status, format!("{error}\n")).into_response()
        }
    }
}
