#include <coroutine>
extern "C" int printf(const char *, ...);

struct Task {
  struct promise_type {
    Task get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() {
      return {};
    }
    std::suspend_always final_suspend() noexcept {
      return {};
    }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

Task count() {
  for (int i = 0; i < 3; i++) {
    printf("%d", i);
    co_await std::suspend_always{};
  }
}

int main() {
  Task task = count();
  while (!task.handle.done())
    task.handle.resume();
  task.handle.destroy();
}
