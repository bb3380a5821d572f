//! Spark in files that are not plain manifests.
