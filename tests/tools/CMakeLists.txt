# Each program that tests use as a judge or helper has its rule here.
