/* What C++ makes of one line of source: copies, local functions and hidden paths. build: -O2 */
#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct Shape {
	virtual ~Shape() = default;
	virtual int area() const = 0;
};

class Square : public Shape
{
	int side = 3;

	int area() const override
	{
		return side * side;
	}
};

struct Line : Shape {
	int area() const override
	{
		return 0;
	}
};

int never_called(int x)
{
	return x * 7;
}

/* NOLINTNEXTLINE(cert-err58-cpp): code that is in no function is the point. */
std::map<int, std::string> names = { { 1, "one" }, { 2, "two" } };

template <typename A, typename B> static A larger(A a, B b)
{
	if (a > b)
		return a;
	return static_cast<A>(b);
}

static volatile int sink;

static void note(int x)
{
	sink = x;
}

static void note(const std::string &text)
{
	if (text.empty())
		throw std::invalid_argument("no name");
	sink = text[0];
}

/* NOLINTNEXTLINE(bugprone-exception-escape) */
int main(int argc, char **)
{
	std::vector<std::unique_ptr<Shape>> shapes;
	std::vector<int> areas;
	std::function<int(int)> unused = [](int x) { return larger(x, 2.5); };
	std::function<int(int)> used = [](int x) {
		if (x % 100 == 0)
			std::fflush(stdout);
		return larger(x, 2);
	};

	for (int i = 0; i < 1000; i++) {
		if (i % 100)
			shapes.push_back(std::make_unique<Square>());
		else
			shapes.push_back(std::make_unique<Line>());
		areas.push_back(shapes.back()->area() + (argc > 5 ? unused : used)(i));
		note(i);
	}
	std::sort(areas.begin(), areas.end(), [](int a, int b) { return a > b; });
	note(names[1]);
	std::printf("%d\n", areas[0]);
}
