#include "waiting.h"

#include <algorithm>
#include <chrono>
#include <climits>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include <pthread.h>
#include <unistd.h>

namespace bindings
{

unsigned fork_count;

namespace
{

constexpr int signal_poll_ms = 20;

struct Job {
    Wait wait;
    tonn_status status = TONN_OK;
    std::string message;
    std::atomic<bool> is_abandoned{false};
    std::atomic<bool> has_ended{false}; // no other thread touches the job any more

    explicit Job(Wait &&given) : wait(std::move(given))
    {
    }
};

// The thread that makes the main thread's calls. One whose call is abandoned ends after that call.
struct Worker {
    std::mutex mutex;
    std::condition_variable changed;
    Job *job = nullptr;
};

// The GIL guards this. It is never destroyed, since abandoned calls may outlast the interpreter.
struct Waits {
    unsigned long main_thread = PyThread_get_thread_ident();
    std::shared_ptr<Worker> worker;
    std::vector<std::unique_ptr<Job>> abandoned;
} * waits;

thread_local Job *job_of_thread;

struct Cancelled {
};

// A reclaim callback is the one place where the library lets a request leave the queue early.
void cancel_if_unwanted(const tonn_pressure *, void *argument)
{
    Job *job = static_cast<Job *>(argument);
    if (job != job_of_thread)
        return;
    if (job->is_abandoned || !job->wait.context->is_open)
        throw Cancelled{};
}

void make_call(Job &job)
{
    tonn_device *room = job.wait.room;
    job_of_thread = &job;
    try {
        if (room)
            job.status = tonn_reclaim_add(room, INT_MAX, cancel_if_unwanted, &job);
        if (job.status == TONN_OK)
            job.status = job.wait.call();
        if (job.status != TONN_OK)
            job.message = tonn_last_error();
    } catch (const Cancelled &) {
        job.status = TONN_CLOSED;
        job.message = "the context closed while the request waited for room";
    }
    if (room)
        (void)tonn_reclaim_remove(room, cancel_if_unwanted, &job);
    job_of_thread = nullptr;
}

void work(const std::shared_ptr<Worker> &self)
{
    for (bool is_abandoned = false; !is_abandoned;) {
        std::unique_lock<std::mutex> lock(self->mutex);
        self->changed.wait(lock, [&] { return self->job != nullptr; });
        Job &job = *self->job;
        lock.unlock();
        make_call(job);
        lock.lock();
        is_abandoned = job.is_abandoned;
        if (is_abandoned && job.status == TONN_OK && job.wait.undo)
            job.wait.undo();
        job.wait.context->call_count -= !job.wait.is_close;
        self->job = nullptr;
        job.has_ended = true;
        lock.unlock();
        self->changed.notify_one();
    }
}

// Returns whether the job has ended.
bool wait_a_little(Worker &worker, Job &job)
{
    PyThreadState *state = PyEval_SaveThread();
    {
        std::unique_lock<std::mutex> lock(worker.mutex);
        worker.changed.wait_for(lock, std::chrono::milliseconds(signal_poll_ms),
                                [&] { return job.has_ended.load(); });
    }
    take_gil(state);
    return job.has_ended;
}

void abandon(const std::shared_ptr<Worker> &worker, std::unique_ptr<Job> job)
{
    std::unique_lock<std::mutex> lock(worker->mutex);
    job->is_abandoned = true;
    bool is_too_late = job->has_ended;
    lock.unlock();
    Job &left = *waits->abandoned.emplace_back(std::move(job));
    if (is_too_late)
        waits->worker = worker;
    if (is_too_late && left.status == TONN_OK && left.wait.undo && left.wait.context->is_open)
        left.wait.undo();
}

// A signal handler may itself wait, so the worker is taken out of `waits` while it is busy.
std::shared_ptr<Worker> start_on_worker(Job &job)
{
    std::shared_ptr<Worker> worker = std::move(waits->worker);
    if (!worker) {
        worker = std::make_shared<Worker>();
        std::thread(work, worker).detach();
    }
    job.wait.context->call_count += !job.wait.is_close;
    {
        std::lock_guard<std::mutex> lock(worker->mutex);
        worker->job = &job;
    }
    worker->changed.notify_one();
    return worker;
}

// Takes the job if it abandons it.
void run_on_worker(std::unique_ptr<Job> &job)
{
    std::shared_ptr<Worker> worker = start_on_worker(*job);
    unsigned forks_before = fork_count;
    int patience_ms = job->wait.patience_ms;
    for (int64_t waited_ms = 0; !wait_a_little(*worker, *job); waited_ms += signal_poll_ms) {
        bool is_interrupted = PyErr_CheckSignals() != 0;
        if (fork_count != forks_before) { // a signal handler forked, and this child has no worker
            (void)job.release();
            PyErr_Clear();
            fail(TONN_CLOSED, "the process forked during a wait, and this is the child");
        }
        if (is_interrupted || (patience_ms >= 0 && waited_ms >= patience_ms)) {
            abandon(worker, std::move(job));
            if (is_interrupted)
                throw nb::python_error();
            return;
        }
    }
    if (!waits->worker)
        waits->worker = worker;
}

void run_here(Job &job)
{
    Context &context = *job.wait.context;
    context.call_count += !job.wait.is_close;
    PyThreadState *state = PyEval_SaveThread();
    make_call(job);
    context.call_count -= !job.wait.is_close;
    take_gil(state);
}

// The child has only the thread that forked. The parent's state may be locked, so it is leaked.
void start_afresh_in_child()
{
    fork_count++;
    waits = new Waits;
}

} // namespace

// PyGILState_Check will not do: once there has been a subinterpreter, it is always true.
bool holds_gil() noexcept
{
    const PyThreadState *own = Py_IsInitialized() ? PyGILState_GetThisThreadState() : nullptr;
#if PY_VERSION_HEX >= 0x030D0000
    return own && own == PyThreadState_GetUnchecked();
#else
    return own && own == _PyThreadState_UncheckedGet();
#endif
}

void take_gil(PyThreadState *state) noexcept
{
    // While it exits, Python before 3.14 ends daemon threads here by unwinding. That would run
    // destructors without the GIL, so such a thread sleeps instead, as it does from 3.14 on.
    try {
        PyEval_RestoreThread(state);
    } catch (...) {
        for (;;)
            pause();
    }
}

// Releases what abandoned calls held, if they have ended.
static void collect_abandoned()
{
    std::vector<std::unique_ptr<Job>> &jobs = waits->abandoned;
    auto first =
        std::partition(jobs.begin(), jobs.end(), [](auto &job) { return !job->has_ended; });
    // Moved out first, since destroying a job may run Python code that comes back here.
    std::vector<std::unique_ptr<Job>> ended(std::make_move_iterator(first),
                                            std::make_move_iterator(jobs.end()));
    jobs.erase(first, jobs.end());
    for (const auto &job : ended) {
        Context &context = *job->wait.context;
        bool is_failed_work = job->status == TONN_DRIVER_ERROR || job->status == TONN_RACE;
        if (is_failed_work && context.lost_status == TONN_OK) {
            context.lost_status = job->status;
            context.lost_message = job->message;
        }
    }
}

void Wait::run()
{
    auto job = std::make_unique<Job>(std::move(*this));
    if (job->wait.needs_this_thread || PyThread_get_thread_ident() != waits->main_thread ||
        !Py_IsInitialized())
        run_here(*job);
    else
        run_on_worker(job);
    collect_abandoned();
    if (job && job->status != TONN_OK)
        fail(job->status, job->message.c_str());
}

void bind_waiting(nb::module_ &)
{
    waits = new Waits;
    nb::object main_thread = nb::module_::import_("threading").attr("main_thread")();
    waits->main_thread = nb::cast<unsigned long>(main_thread.attr("ident"));
    if (pthread_atfork(nullptr, nullptr, start_afresh_in_child) != 0)
        throw std::bad_alloc();
}

} // namespace bindings
