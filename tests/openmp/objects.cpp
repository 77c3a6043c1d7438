// C++ on the device: `new` and `delete`, virtual calls, and the destructors of private copies.
#include "support/check.h"

enum { THREADS = 37 };

#pragma omp begin declare target
int made, destroyed;

struct Counted {
  int value;
  Counted(int value = 0) : value(value) { fetch_add(&made, 1); }
  Counted(const Counted &other) : Counted(other.value) {}
  Counted &operator=(const Counted &) = default;
  ~Counted() { fetch_add(&destroyed, 1); }
};

// A global's constructor runs outside any kernel.
struct Registered {
  int steps = 0;
  omp_lock_t lock;
  Registered() {
#pragma omp critical
    steps++;
    omp_init_lock(&lock), omp_set_lock(&lock);
    steps++;
    omp_unset_lock(&lock);
  }
} registered;

struct Shape {
  virtual int corners() const = 0;
  virtual ~Shape() {}
};

struct Triangle : Shape {
  int corners() const override { return 3; }
};

struct Polygon : Shape {
  Counted count;
  Polygon(int count) : count(count) {}
  int corners() const override { return count.value; }
};

Shape *shapes[THREADS];
Counted *arrays[THREADS];

// Each thread deletes what its neighbour made.
static void new_and_delete(int me) {
  shapes[me] = me % 2 ? static_cast<Shape *>(new Polygon(me)) : new Triangle;
  arrays[me] = new Counted[1 + me % 3];
  int *numbers = new int[4]();
#pragma omp barrier
  int next = (me + 1) % THREADS;
  CHECK_EQ(shapes[next]->corners(), next % 2 ? next : 3);
  CHECK_EQ(numbers[3], 0);
  delete shapes[next];
  delete[] arrays[next];
  delete[] numbers;
  struct alignas(1024) Aligned {
    char byte;
  };
  Aligned *aligned = new Aligned[3];
  CHECK_EQ((unsigned long)aligned % alignof(Aligned), 0);
  delete[] aligned;
}

static void private_copies(int me) {
  Counted original(me);
  int sum = 0;
#pragma omp task firstprivate(original) shared(sum)
  sum = original.value;
#pragma omp taskwait
#pragma omp task firstprivate(original) shared(sum) if (0)
  sum += original.value;
#pragma omp taskloop firstprivate(original) shared(sum) num_tasks(3)
  for (int i = 0; i < 6; i++)
    fetch_add(&sum, original.value);
  CHECK_EQ(sum, 8 * me);
#pragma omp single copyprivate(original)
  original.value = -1;
  CHECK_EQ(original.value, -1);
}

// Its assignment relies on its target's constructor, and finds the source's text by a pointer.
struct Buffer {
  int capacity = LENGTH(storage), storage[100] = {}, *text = storage;
  Buffer &operator=(const Buffer &other) {
    for (int i = 0; i < capacity; i++)
      text[i] = other.text[i];
    return *this;
  }
};
#pragma omp end declare target

static void expect_balance(const char *what, int at_least) {
#pragma omp target update from(made, destroyed)
  EXPECT_EQ(made >= at_least, 1, "%s", what);
  EXPECT_EQ(destroyed, made, "%s", what);
}

int main() {
#pragma omp target
  CHECK_EQ(registered.steps, 2);
#pragma omp target parallel num_threads(THREADS)
  new_and_delete(omp_get_thread_num());
  expect_balance("new and delete", 2 * THREADS);
#pragma omp target parallel num_threads(THREADS)
  private_copies(omp_get_thread_num());
  expect_balance("private copies", 8 * THREADS);
  Buffer buffer;
#pragma omp target parallel num_threads(THREADS) private(buffer)
  {
#pragma omp single copyprivate(buffer)
    buffer.text[2] = buffer.text[99] = 7;
    CHECK_EQ(buffer.storage[2] + buffer.storage[99], 14);
    CHECK(buffer.text == buffer.storage);
  }
  expect_device_checks("a copy of a buffer");
  return verdict();
}
