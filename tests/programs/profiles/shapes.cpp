// new, containers and exceptions. An exception leaves `checked` and `visit` half run.
#include <cstdio>
#include <map>
#include <stdexcept>
#include <vector>

struct Point {
  double x, y;
};

volatile long entered, survived;

__attribute__((noinline)) void checked(int i) {
  if (i % 4 == 0)
    throw std::out_of_range("a multiple of four");
}

__attribute__((noinline)) void visit(Point *point, int i) {
  entered = i;
  checked(i);
  survived = i;
  point->y = point->x * 3;
}

int main() {
  std::vector<Point *> points;
  std::map<int, long> caught;
  for (int i = 0; i < 100; i++) {
    Point *point = new Point; // point
    point->x = i;
    points.push_back(point); // vector
    try {
      visit(point, i);
    } catch (const std::out_of_range &) {
      caught[i] = i; // map
    }
  }
  volatile int *numbers = new int[50]; // array
  for (int i = 0; i < 50; i++)
    numbers[i] = i;
  std::printf("%zu %zu\n", points.size(), caught.size());
  delete[] numbers;
  for (Point *point : points)
    delete point;
}
