//! kube-proxy's part in a Service: one port that spreads connections over endpoints.

use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::{io, thread};

pub struct Service {
    pub address: SocketAddr,
    endpoints: Arc<Mutex<Vec<SocketAddr>>>,
}

impl Service {
    pub fn start() -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let service = Self { address: listener.local_addr().unwrap(), endpoints: Arc::default() };
        let endpoints = Arc::downgrade(&service.endpoints);
        thread::spawn(move || {
            for (turn, client) in listener.incoming().flatten().enumerate() {
                let Some(endpoints) = endpoints.upgrade() else {
                    return;
                };
                let endpoints = endpoints.lock().unwrap();
                // Like kube-proxy, it does not try a second endpoint.
                let endpoint = endpoints.iter().cycle().nth(turn);
                if let Some(Ok(server)) = endpoint.map(TcpStream::connect) {
                    forward(client.try_clone().unwrap(), server.try_clone().unwrap());
                    forward(server, client);
                }
            }
        });
        service
    }

    pub fn add(&self, endpoint: SocketAddr) {
        self.endpoints.lock().unwrap().push(endpoint);
    }

    /// Connections that are already open stay with the endpoint.
    pub fn remove(&self, endpoint: SocketAddr) {
        let mut endpoints = self.endpoints.lock().unwrap();
        endpoints.retain(|each| *each != endpoint);
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.endpoints = Arc::default();
        // Wakes the listener's thread, which then ends.
        let _ = TcpStream::connect(self.address);
    }
}

pub fn forward(mut from: TcpStream, mut to: TcpStream) {
    thread::spawn(move || {
        let _ = to.set_nodelay(true);
        let _ = io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Write);
    });
}
