use super::{Place, Sourced};
use crate::amount::{Amount, Ratio};

/// What Kubernetes gives the Spark container of one resource, and what it shares a pod with.
#[derive(Clone, Debug, Default)]
pub struct Allowance<A> {
    pub request: Option<Sourced<A>>,
    /// The container's own limit.
    pub limit: Limit<A>,
    /// From the pod's `spec.resources`.
    pub pod_request: Option<A>,
    /// From the pod's `spec.resources`.
    pub pod_limit: Option<Sourced<A>>,
    pub neighbours: Vec<Neighbour<A>>,
}

#[derive(Clone, Debug, Default)]
pub enum Limit<A> {
    #[default]
    Unknown,
    /// There is none. This is where one would be set.
    Absent(Place),
    Set(Sourced<A>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pair<A> {
    pub request: Option<A>,
    pub limit: Option<A>,
}

/// Another container of the pod.
#[derive(Clone, Copy, Debug)]
pub struct Neighbour<A> {
    pub amounts: Pair<A>,
    /// False for an init container that ends before Spark starts.
    pub runs_alongside: bool,
}

impl<A: Amount> Allowance<A> {
    /// The container's limit, else the pod's, as written.
    pub fn stated_limit(&self) -> Option<&Sourced<A>> {
        match &self.limit {
            Limit::Set(limit) => Some(limit),
            Limit::Absent(_) => self.pod_limit.as_ref(),
            Limit::Unknown => None,
        }
    }

    /// The limit that binds the container. The kubelet takes zero to mean none.
    pub fn binding_limit(&self) -> Option<&Sourced<A>> {
        self.stated_limit().filter(|limit| limit.value.units() > 0)
    }

    /// The Spark container's own amounts.
    pub fn container(&self) -> Pair<A> {
        Pair {
            request: self.request.as_ref().map(|request| request.value),
            limit: match &self.limit {
                Limit::Set(limit) => Some(limit.value),
                Limit::Absent(_) | Limit::Unknown => None,
            },
        }
    }

    /// The whole pod's amounts, as LimitRanges, quotas and the scheduler count them.
    pub fn whole_pod(&self) -> Pair<A> {
        let pod_limit = self.pod_limit.as_ref().map(|limit| limit.value);
        Pair {
            request: self.pod_request.or_else(|| self.peak(|pair| pair.request)),
            limit: pod_limit.or_else(|| self.peak(|pair| pair.limit)),
        }
    }

    pub(super) fn requests_its_limits(&self) -> bool {
        let mut all =
            self.neighbours.iter().map(|neighbour| neighbour.amounts).chain([self.container()]);
        self.pod_limit.is_none()
            && all.all(|pair| pair.limit.is_some() && pair.request == pair.limit)
    }

    /// What runs beside the Spark container, in millicores or bytes.
    pub fn sidecars(&self) -> Pair<u64> {
        let total = |side: fn(Pair<A>) -> Option<A>| {
            let running = self.neighbours.iter().filter(|it| it.runs_alongside);
            Some(A::total(running.filter_map(|it| side(it.amounts))).units())
        };
        Pair { request: total(|pair| pair.request), limit: total(|pair| pair.limit) }
    }

    /// The most that the pod's containers hold at one time.
    pub fn peak(&self, amount: fn(Pair<A>) -> Option<A>) -> Option<A> {
        let of = |alongside| {
            let neighbours = self.neighbours.iter();
            neighbours
                .filter(move |n| n.runs_alongside == alongside)
                .filter_map(|n| amount(n.amounts))
        };
        let running = of(true).chain(amount(self.container())).reduce(A::plus);
        running.max(of(false).max())
    }
}

/// For sidecars that share a cap on the ratio of limit to request with the Spark container.
impl Pair<u64> {
    /// The Spark container's largest limit at this request.
    pub fn most_limit<A: Amount>(self, ratio: Ratio, request: A) -> A {
        let [requests, limits] =
            [self.request, self.limit].map(|units| A::from_units(units.unwrap_or_default()));
        ratio.multiply(request.plus(requests)).minus(limits)
    }

    /// The Spark container's smallest request at this limit.
    pub fn least_request<A: Amount>(self, ratio: Ratio, limit: A) -> A {
        let [requests, limits] =
            [self.request, self.limit].map(|units| A::from_units(units.unwrap_or_default()));
        ratio.divide(limit.plus(limits)).minus(requests)
    }
}
