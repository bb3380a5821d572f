//! HTTPS by hand, for requests that no well-behaved client would send.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use super::{PATIENCE, recordings};

pub const LIMIT: usize = 8 << 20;

/// A healthy executor's review.
pub fn review() -> Vec<u8> {
    let review = recordings::job("all-defaults").review("executor-pod");
    review.unwrap().to_string().into_bytes()
}

/// The same review with an annotation that brings it to `size` bytes.
pub fn review_of_size(size: usize) -> Vec<u8> {
    let mut review: serde_json::Value = serde_json::from_slice(&review()).unwrap();
    review["request"]["object"]["metadata"]["annotations"]["padding"] = "PADDING".into();
    let text = review.to_string();
    let padding = "x".repeat(size - text.len() + "PADDING".len());
    text.replace("PADDING", &padding).into_bytes()
}

/// A review of this size whose many tiny values take far more memory than their text.
pub fn dense_review(size: usize) -> Vec<u8> {
    let count = (size / 3).min(195_000) - 4000;
    with_empty_vars(str::from_utf8(&review_of_size(size - 3 * count)).unwrap(), count)
}

/// A pod's review with this many more variables, of three bytes each.
pub fn with_empty_vars(review: &str, count: usize) -> Vec<u8> {
    let env = format!(r#""env":[{}"#, "{},".repeat(count));
    review.replace(r#""env":["#, &env).into_bytes()
}

/// The usual soft limit on open files is 1,024, or lower.
pub fn allow_many_connections() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let current = Some(maximum.unwrap_or(u64::MAX).min(8192));
    setrlimit(Resource::Nofile, Rlimit { current, maximum }).unwrap();
}

pub struct Reply {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub body: String,
}

pub struct Connection(BufReader<StreamOwned<ClientConnection, TcpStream>>);

impl Connection {
    /// Completes a handshake with a server that `ca` vouches for as `name`.
    pub fn open(address: SocketAddr, name: &str, ca: &str) -> io::Result<Self> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(ca.as_bytes()).flatten());
        #[expect(deprecated, reason = "loopback needs no post-quantum key exchange")]
        let provider = rustls::crypto::ring::default_provider();
        let config = ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth();
        let name = name.to_owned().try_into().unwrap();
        let mut tls = ClientConnection::new(config.into(), name).unwrap();
        let mut tcp = TcpStream::connect(address)?;
        tcp.set_read_timeout(Some(PATIENCE))?;
        tcp.set_write_timeout(Some(PATIENCE))?;
        tcp.set_nodelay(true)?;
        tls.complete_io(&mut tcp)?;
        Ok(Self(BufReader::new(StreamOwned::new(tls, tcp))))
    }

    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.get_mut().write_all(bytes)?;
        self.0.get_mut().flush()
    }

    /// Sends the head of a POST to /mutate, with this header to frame its body.
    pub fn begin(&mut self, framing: &str) -> io::Result<()> {
        let head = "POST /mutate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json";
        self.send(format!("{head}\r\n{framing}\r\n\r\n").as_bytes())
    }

    /// Sends the whole request before it reads anything.
    pub fn post(&mut self, body: &[u8]) -> io::Result<Reply> {
        self.begin(&format!("Content-Length: {}", body.len()))?;
        self.send(body)?;
        self.reply()
    }

    /// Posts an AdmissionReview, and returns its `response`.
    #[track_caller]
    pub fn review(&mut self, review: &serde_json::Value) -> serde_json::Value {
        let reply = self.post(review.to_string().as_bytes()).unwrap();
        assert_eq!(reply.status, 200, "{}", reply.body);
        serde_json::from_str::<serde_json::Value>(&reply.body).unwrap()["response"].take()
    }

    /// Sends all of a request but its last byte.
    pub fn stall(&mut self, body: &[u8]) -> io::Result<()> {
        self.begin(&format!("Content-Length: {}", body.len()))?;
        self.send(&body[..body.len() - 1])
    }

    pub fn reply(&mut self) -> io::Result<Reply> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if self.0.read_line(&mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let head = head.to_lowercase();
        let mut lines = head.lines();
        let length = lines.find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        self.0.read_exact(&mut body)?;
        Ok(Reply {
            status: head.split(' ').nth(1).unwrap().parse().unwrap(),
            body: String::from_utf8(body).unwrap(),
            head,
        })
    }
}
