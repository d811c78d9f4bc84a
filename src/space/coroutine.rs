//! Work that can pause in the middle of a function, and go on later.
//!
//! A search borrows from the locals of the function that set it up, so no struct can hold it. An
//! `async` function can. Nothing here waits for input or runs on another thread.

use std::cell::Cell;
use std::future::poll_fn;
use std::ops::ControlFlow;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

/// The work's side: it shows its `News`, and learns whether to go on.
pub struct Pause<News> {
    news: Cell<Option<News>>,
    must_stop: Cell<bool>,
}

impl<News> Pause<News> {
    pub async fn with(&self, news: News) -> ControlFlow<()> {
        self.news.set(Some(news));
        let mut has_paused = false;
        poll_fn(|_| if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending }).await;
        if self.must_stop.get() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

pub struct Coroutine<'a, News, Output> {
    work: Pin<Box<dyn Future<Output = Output> + 'a>>,
    pause: Rc<Pause<News>>,
    output: Option<Output>,
}

impl<'a, News, Output> Coroutine<'a, News, Output> {
    pub fn new<Work: Future<Output = Output> + 'a>(begin: impl FnOnce(Rc<Pause<News>>) -> Work) -> Self {
        let pause = Rc::new(Pause { news: Cell::new(None), must_stop: Cell::new(false) });
        Self { work: Box::pin(begin(Rc::clone(&pause))), pause, output: None }
    }

    /// Runs until the next pause. `None` once the work has ended.
    pub fn advance(&mut self) -> Option<News> {
        if self.output.is_none()
            && let Poll::Ready(output) = self.work.as_mut().poll(&mut Context::from_waker(Waker::noop()))
        {
            self.output = Some(output);
        }
        self.pause.news.take()
    }

    /// Tells the work to stop, if it has not ended by itself.
    pub fn finish(mut self) -> Output {
        self.pause.must_stop.set(true);
        while self.advance().is_some() {}
        self.output.expect("work that does not pause has ended")
    }
}
