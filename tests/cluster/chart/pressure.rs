//! Clients that hold on to connections and memory, beside the API server's reviews.

use std::net::TcpStream;
use std::thread;

use crate::harness::release::{DNS_NAME, Release};
use crate::support::wire::{
    Connection, LIMIT, allow_many_connections, dense_review, review_of_size,
};

#[test]
fn a_crowd_neither_starves_reviews_nor_passes_the_memory_limit() {
    allow_many_connections();
    let release = Release::install(&["--set=failClosed=true"]);
    let [replica] = release.start();
    let ca = release.secret("ca.crt");
    let connect = || Connection::open(replica.address, DNS_NAME, &ca).unwrap();
    // Each is the most that its class may hold.
    let ordinary = review_of_size(64 << 10);
    let [medium, large] = [512 << 10, LIMIT].map(dense_review);

    release.loses_no_review_during(|| {
        let silent: Vec<_> = (0..100).map(|_| TcpStream::connect(replica.address)).collect();
        let mut held: Vec<_> = (0..100).map(|_| connect()).collect();
        for (count, body) in [(1000, &ordinary), (12, &medium)] {
            held.extend((0..count).map(|_| {
                let mut connection = connect();
                connection.stall(body).unwrap();
                connection
            }));
        }
        let replies: Vec<_> = thread::scope(|scope| {
            let bodies = [&large, &medium].into_iter().cycle().take(200);
            let clients: Vec<_> =
                bodies.map(|body| scope.spawn(|| connect().post(body).unwrap())).collect();
            clients.into_iter().map(|it| it.join().unwrap()).collect()
        });
        drop((silent, held));

        let (answered, others): (Vec<_>, _) = replies.iter().partition(|it| it.status == 200);
        println!("{} of 200 large bodies got their turn", answered.len());
        assert!(!answered.is_empty());
        for reply in others {
            assert!([408, 503].contains(&reply.status), "{}", reply.body);
        }
    });

    let template = release.pod_template();
    let limit = template["spec"]["containers"][0]["resources"]["limits"]["memory"].as_str();
    let limit: u64 = limit.unwrap().trim_end_matches("Mi").parse().unwrap();
    let peak = replica.process.peak_rss() >> 20;
    println!("peak memory: {peak} MiB of {limit}");
    assert!(peak < limit);
}
