// Data that C++'s library allocates, each piece for a function of its own.
#include <array>
#include <atomic>
#include <memory>
#include <new>
#include <vector>

#define KEEP __attribute__((noipa))

namespace shop
{
struct Counted {
	std::atomic<long> sold;
};

struct Shelf : Counted {
	std::array<long, 64> prices;
};

Shelf shelf;
} // namespace shop

static KEEP void scan(const volatile long *words, int count)
{
	for (int i = 0; i < 20000; i++)
		(void)words[i % count];
}

static KEEP void grow_vector()
{
	std::vector<long> numbers;

	for (int i = 0; i < 64; i++)
		numbers.push_back(i);
	scan(numbers.data(), 64);
}

static KEEP void share_pointer()
{
	scan(std::make_shared<std::array<long, 64>>()->data(), 64);
}

static KEEP void new_array(std::size_t count)
{
	long *words = new long[count];

	scan(words, 64);
	delete[] words;
}

int main()
{
	grow_vector();
	// An exception that leaves operator new must not hide the allocations that follow.
	try {
		new_array(std::size_t(1) << 58);
	} catch (const std::bad_alloc &) {
		new_array(64);
	}
	share_pointer();
	scan(shop::shelf.prices.data(), 64);
	scan(reinterpret_cast<long *>(&shop::shelf.sold), 1);
}
