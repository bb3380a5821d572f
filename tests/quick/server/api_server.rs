//! An API server on loopback that misbehaves as a test tells it to. A real one cannot be made to.
//! It always keeps the Lease.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use serde_json::{Value, json};
use tempfile::NamedTempFile;

#[derive(Clone)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub target: String,
    pub body: Value,
}

pub enum Answer {
    Json(u16, Value),
    /// A watch that reports a change to this object, and ends.
    Modified(Value),
    /// A watch that sends this much of an event, and stays open.
    Unfinished(&'static str),
    /// Keeps the connection open until the client closes it.
    Silence,
    /// An empty list, a quiet watch, 404 for an object, and success for a write.
    Usual,
}

pub struct ApiServer {
    kubeconfig: NamedTempFile,
    listener: TcpListener,
    requests: Arc<Mutex<Vec<Request>>>,
    stopped: Arc<AtomicBool>,
}

impl Request {
    pub fn lists(&self, resource: &str) -> bool {
        self.target.contains(&format!("/{resource}?")) && self.target.contains("limit=")
    }

    pub fn selects(&self, role: &str) -> bool {
        self.target.contains(&format!("spark-role%3D{role}"))
    }

    pub fn watches(&self, resource: &str) -> bool {
        self.target.contains(&format!("/{resource}?")) && self.target.contains("watch=true")
    }
}

impl Answer {
    pub fn list(items: &[Value], next: &str) -> Self {
        Self::Json(
            200,
            json!({"metadata": {"resourceVersion": "1", "continue": next}, "items": items}),
        )
    }

    pub fn failure(code: u16) -> Self {
        Self::Json(code, status(code))
    }

    /// What a watch says when its client must list again.
    pub fn expired() -> Self {
        Self::Json(200, json!({"type": "ERROR", "object": status(410)}))
    }
}

fn status(code: u16) -> Value {
    let reason = if code == 404 { "NotFound" } else { "Other" };
    json!({"kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": format!("error {code}")})
}

impl ApiServer {
    pub fn start(answer: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            kubeconfig: NamedTempFile::new().unwrap(),
            listener: listener.try_clone().unwrap(),
            requests: Arc::default(),
            stopped: Arc::default(),
        };
        let cluster = json!({"server": format!("http://{}", listener.local_addr().unwrap())});
        let kubeconfig = json!({
            "clusters": [{"name": "test", "cluster": cluster}],
            "contexts": [{"name": "test", "context": {"cluster": "test"}}],
            "current-context": "test",
        });
        fs::write(&server.kubeconfig, kubeconfig.to_string()).unwrap();

        let (requests, stopped) = (server.requests.clone(), server.stopped.clone());
        let lease = Mutex::new(json!({"metadata": {"name": "sparkfit"}, "spec": {}}));
        let answer = Arc::new(move |request: &Request| {
            if request.target.contains("/leases/sparkfit") {
                let mut lease = lease.lock().unwrap();
                if request.method == "PATCH" {
                    json_patch::merge(&mut lease, &request.body);
                }
                return Answer::Json(200, lease.clone());
            }
            requests.lock().unwrap().push(request.clone());
            answer(request)
        });
        thread::spawn(move || {
            for tcp in listener.incoming().take_while(|_| !stopped.load(Ordering::Relaxed)) {
                let answer = answer.clone();
                thread::spawn(move || serve(&tcp?, &*answer));
            }
        });
        server
    }

    pub fn args(&self) -> [&str; 2] {
        ["--kubeconfig", self.kubeconfig.path().to_str().unwrap()]
    }

    /// The requests so far that are `wanted`.
    pub fn seen(&self, wanted: impl Fn(&Request) -> bool) -> Vec<Request> {
        self.requests.lock().unwrap().iter().filter(|request| wanted(request)).cloned().collect()
    }
}

impl Drop for ApiServer {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::Relaxed);
        let _ = TcpStream::connect(self.listener.local_addr().unwrap());
    }
}

fn serve(mut tcp: &TcpStream, answer: &dyn Fn(&Request) -> Answer) -> io::Result<()> {
    let mut input = BufReader::new(tcp);
    let request = read(&mut input)?;
    let answer = match answer(&request) {
        Answer::Usual if request.method != "GET" => Answer::Json(200, request.body),
        Answer::Usual if request.target.contains("watch=true") => Answer::Silence,
        Answer::Usual if request.target.contains("limit=") => Answer::list(&[], ""),
        Answer::Usual => Answer::failure(404),
        other => other,
    };
    let mut send = |code, text: &str| {
        tcp.write_all(format!("HTTP/1.1 {code} -\r\nConnection: close\r\n\r\n{text}").as_bytes())
    };
    match answer {
        Answer::Json(code, body) => return send(code, &format!("{body}\n")),
        // An API server writes the type first, and the client relies on that.
        Answer::Modified(object) => {
            return send(200, &format!("{{\"type\":\"MODIFIED\",\"object\":{object}}}\n"));
        }
        Answer::Unfinished(start) => send(200, start)?,
        Answer::Silence | Answer::Usual => {}
    }
    io::copy(&mut input, &mut io::sink()).map(drop)
}

fn read(input: &mut impl BufRead) -> io::Result<Request> {
    let head: Vec<String> =
        input.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let body = serde_json::from_reader(input.take(length.unwrap_or(0))).unwrap_or_default();
    let mut words = head.first().ok_or(io::ErrorKind::UnexpectedEof)?.split(' ').map(String::from);
    Ok(Request { method: words.next().unwrap(), target: words.next().unwrap(), body })
}
