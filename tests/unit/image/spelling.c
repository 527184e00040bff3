/* What a typed name may leave out. */
#include "image/spelling.h"

#include "support/test.h"

TEST(a_rust_method_goes_by_its_type_without_the_trait)
{
	assert_true(sl_spells("Sq::area", "<Sq as Sh>::area"));
	assert_true(sl_spells("<Sq as Sh>::area", "<Sq as Sh>::area"));
	assert_true(sl_spells("m::Sq::area", "<m::Sq<T> as m::Sh<fn() -> u8>>::area"));
	assert_true(sl_spells("m::Sq::new", "<m::Sq<u32>>::new"));
	assert_true(sl_spells("Sq::area", "<Shapes::m::Sq as m::Sh>::area"));
	assert_false(sl_spells("Sh::area", "<m::Sq as m::Sh>::area"));
	assert_false(sl_spells("Sq::area", "<m::BigSq as m::Sh>::area"));
	assert_false(sl_spells("Sq::area", "<m::Box<m::Sq> as m::Sh>::area"));
	assert_false(sl_spells("Sq::area", "<Square as Sh>::area"));
	assert_false(sl_spells("Sq", "<Sq as Sh>::area"));
}
