// C++ that includes no header, so that it compiles for any target.
void risky(int);

struct Guard {
  Guard();
  ~Guard();
};

struct Shape {
  virtual ~Shape() {}
  virtual double area() const = 0;
  virtual Shape *clone() const {
    return nullptr;
  }
};

struct Named {
  virtual const char *name() const {
    return "unnamed";
  }
};

struct Square : Named, virtual Shape {
  double side = 1;
  ~Square() override;
  double area() const override {
    return side * side;
  }
  Square *clone() const override {
    return new Square(*this);
  }
  void grow() {
    side++;
  }
};

Square::~Square() {
  risky(0);
}

template <typename T> class List {
  T *items = nullptr;
  int size = 0;

public:
  ~List() {
    delete[] items;
  }
  void add(const T &item) {
    T *more = new T[size + 1];
    for (int i = 0; i < size; i++)
      more[i] = items[i];
    more[size++] = item;
    delete[] items;
    items = more;
  }
  template <typename Visit> void each(Visit visit) {
    for (int i = 0; i < size; i++)
      visit(items[i]);
  }
};

template <typename T> T total(T first, int count) {
  List<T> list;
  while (count--)
    list.add(first++);
  T sum{};
  list.each([&](T item) { sum += item; });
  return sum;
}

template int total(int, int);
template double total(double, int);

Guard global_guard;
void (Square::*const method)() = &Square::grow;

int catches(Shape *shape, int x) {
  static Guard once;
  Guard outer;
  try {
    Guard inner;
    risky(x);
    if (auto *square = dynamic_cast<Square *>(shape))
      (square->*method)();
    else
      throw Square();
  } catch (int code) {
    try {
      risky(code);
    } catch (const Named &) {
      return 2;
    }
  } catch (const Shape &other) {
    return static_cast<int>(other.area());
  } catch (...) {
    throw;
  }
  return total<short>(1, x);
}

void never_throws() noexcept {
  risky(1);
}
