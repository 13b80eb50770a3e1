use std::{cell::Cell, collections::BTreeMap};

use futures_util::{StreamExt, future, stream};

use super::CONCURRENCY;

/// Sends the requests concurrently, and starts no more once one has failed. Returns the results of
/// those that were started, in order.
pub(super) async fn until_failure<R, T>(
    requests: impl IntoIterator<Item = R>,
    send: impl AsyncFn(R) -> T,
    has_failed: impl Fn(&T) -> bool,
) -> Vec<T> {
    let failed = Cell::new(false);
    let results = stream::iter(requests.into_iter().enumerate())
        .take_while(|_| future::ready(!failed.get()))
        .map(async |(place, request)| {
            let result = send(request).await;
            failed.set(failed.get() || has_failed(&result));
            (place, result)
        })
        // Unordered, so that a request that is waiting to retry does not block later ones.
        .buffer_unordered(CONCURRENCY);
    results.collect::<BTreeMap<usize, T>>().await.into_values().collect()
}
