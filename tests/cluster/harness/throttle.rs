//! An API server that is overloaded for one client, whenever a test says so.

use std::fs;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::json;

use super::service::forward;
use super::{Cluster, free_port, tools};
use crate::support::{PATIENCE, Process, eventually};

#[derive(Default)]
struct State {
    relayed: Vec<TcpStream>,
    /// While it throttles, how many requests it has turned away.
    turned_away: Option<u32>,
}

/// A relay on loopback. `kubectl proxy` behind it adds TLS and the client's token.
pub struct Throttle {
    /// For the client.
    pub kubeconfig: PathBuf,
    port: u16,
    state: Arc<Mutex<State>>,
    _proxy: Process,
}

impl Throttle {
    /// Relays requests as the user of `kubeconfig`.
    pub fn start(cluster: &Cluster, kubeconfig: &Path) -> Self {
        let proxy_address = (Ipv4Addr::LOCALHOST, free_port());
        let mut kubectl = tools::kubernetes("kubectl", cluster.dir());
        kubectl.env("KUBECONFIG", kubeconfig).args(["proxy", "--address=127.0.0.1", "--port"]);
        let proxy = Process::spawn(kubectl.arg(proxy_address.1.to_string()));
        eventually("kubectl proxy to listen", PATIENCE, || TcpStream::connect(proxy_address).ok());

        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let port = listener.local_addr().unwrap().port();
        let state = Arc::<Mutex<State>>::default();
        let shared = Arc::downgrade(&state);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Some(state) = shared.upgrade() else {
                    return;
                };
                let mut state = state.lock().unwrap();
                if let Some(count) = &mut state.turned_away {
                    *count += 1;
                    thread::spawn(|| turn_away(client));
                } else {
                    let server = TcpStream::connect(proxy_address).unwrap();
                    state.relayed.push(client.try_clone().unwrap());
                    forward(client.try_clone().unwrap(), server.try_clone().unwrap());
                    forward(server, client);
                }
            }
        });

        let file = cluster.dir().join("throttled.kubeconfig");
        let config = json!({
            "clusters": [{"name": "test", "cluster": {"server": format!("http://127.0.0.1:{port}")}}],
            "contexts": [{"name": "test", "context": {"cluster": "test"}}],
            "current-context": "test",
        });
        fs::write(&file, config.to_string()).unwrap();
        Self { kubeconfig: file, port, state, _proxy: proxy }
    }

    /// Cuts every watch, and answers every request with a 429 until `action` returns.
    pub fn during<T>(&self, action: impl FnOnce() -> T) -> T {
        let mut state = self.state.lock().unwrap();
        state.turned_away = Some(0);
        for connection in state.relayed.drain(..) {
            let _ = connection.shutdown(Shutdown::Both);
        }
        drop(state);
        eventually("the client to try again", PATIENCE, || {
            self.state.lock().unwrap().turned_away.filter(|&count| count > 0)
        });
        let result = action();
        self.state.lock().unwrap().turned_away = None;
        result
    }
}

impl Drop for Throttle {
    fn drop(&mut self) {
        self.state = Arc::default();
        // Wakes the listener's thread, which then ends.
        let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port));
    }
}

fn turn_away(mut client: TcpStream) -> io::Result<u64> {
    client.set_read_timeout(Some(PATIENCE))?;
    client.read_exact(&mut [0])?;
    let status = json!({
        "kind": "Status", "apiVersion": "v1", "status": "Failure", "code": 429,
        "reason": "TooManyRequests", "message": "Too many requests, please try again later.",
    });
    let (head, body) = ("HTTP/1.1 429 Too Many Requests\r\nConnection: close", status.to_string());
    write!(client, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len())?;
    // Closing with the request unread would reset the connection before the answer arrives.
    io::copy(&mut client, &mut io::sink())
}
