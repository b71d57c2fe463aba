// The standard library's locks, each held for 20 ms while the main thread waits.
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, RwLock};
use std::thread;
use std::time::Duration;

static TABLE: Mutex<()> = Mutex::new(());
static CHANGED: Condvar = Condvar::new();
static STEP: AtomicU32 = AtomicU32::new(0);
const HOLD: Duration = Duration::from_millis(20);

fn await_step(step: u32) {
    while STEP.load(SeqCst) != step {
        thread::yield_now();
    }
}

#[inline(never)]
fn slow_update<Guard>(_guard: Guard) {
    STEP.store(1, SeqCst);
    await_step(0);
    thread::sleep(HOLD);
}

fn await_holder() {
    await_step(1);
    STEP.store(0, SeqCst);
}

fn main() {
    let index = RwLock::new(());
    thread::scope(|scope| {
        scope.spawn(|| slow_update(TABLE.lock()));
        await_holder();
        drop(TABLE.lock());
        scope.spawn(|| slow_update(index.write()));
        await_holder();
        drop(index.read());
    });
    drop(CHANGED.wait_timeout(TABLE.lock().unwrap(), HOLD));
}
