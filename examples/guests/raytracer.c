/*
 * The demo's program: three mirrored spheres on a chequered floor, drawn in text by four threads.
 * build: -O2 -fno-inline -fno-ipa-sra -fno-ipa-cp -pthread -lm
 */
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define COLUMNS 78
#define ROWS	22
#define THREADS 4
#define SAMPLES 3 /* Each way, per character. */
#define BOUNCES 4
#define NEAR	1e-6

/* Nothing else is inlined, so that the profile has more to show. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

struct vector {
	double x, y, z;
};

struct ray {
	struct vector origin, direction;
};

struct hit {
	double distance, brightness, mirror;
	struct vector point, normal;
};

static const struct sphere {
	struct vector centre;
	double radius, brightness, mirror;
} spheres[] = {
	{ { 0, 1.3, 6 }, 1.3, 1.0, 0.25 },
	{ { -2.5, 0.8, 5.2 }, 0.8, 0.9, 0.1 },
	{ { 2.5, 0.9, 5.6 }, 0.9, 0.8, 0.5 },
};

static const struct vector sun = { -0.48, 0.64, -0.6 };

static char picture[ROWS][COLUMNS + 1];

static ALWAYS_INLINE double dot(struct vector a, struct vector b)
{
	return a.x * b.x + a.y * b.y + a.z * b.z;
}

/* a + b * scale */
static ALWAYS_INLINE struct vector along(struct vector a, struct vector b, double scale)
{
	return (struct vector){ a.x + b.x * scale, a.y + b.y * scale, a.z + b.z * scale };
}

static ALWAYS_INLINE struct vector unit(struct vector v)
{
	return along((struct vector){ 0 }, v, 1 / sqrt(dot(v, v)));
}

static void hit_sphere(const struct ray *ray, const struct sphere *sphere, struct hit *hit)
{
	struct vector offset = along(sphere->centre, ray->origin, -1);
	double middle = dot(offset, ray->direction);
	double depth = sphere->radius * sphere->radius - dot(offset, offset) + middle * middle;
	double distance = depth > 0 ? middle - sqrt(depth) : 0;

	if (distance < NEAR || distance > hit->distance)
		return;
	*hit = (struct hit){ .distance = distance,
			     .brightness = sphere->brightness,
			     .mirror = sphere->mirror };
	hit->point = along(ray->origin, ray->direction, distance);
	hit->normal = unit(along(hit->point, sphere->centre, -1));
}

static void hit_floor(const struct ray *ray, struct hit *hit)
{
	double distance = ray->direction.y < 0 ? -ray->origin.y / ray->direction.y : 0;

	if (distance < NEAR || distance > hit->distance)
		return;
	*hit = (struct hit){ .distance = distance, .mirror = 0.1, .normal = { 0, 1, 0 } };
	hit->point = along(ray->origin, ray->direction, distance);
	hit->brightness = fmod(floor(hit->point.x) + floor(hit->point.z), 2) != 0 ? 0.45 : 0.1;
	hit->brightness *= exp(-distance * distance / 120);
}

static bool find_nearest(const struct ray *ray, struct hit *hit)
{
	*hit = (struct hit){ .distance = INFINITY };
	for (size_t i = 0; i < sizeof(spheres) / sizeof(*spheres); i++)
		hit_sphere(ray, &spheres[i], hit);
	hit_floor(ray, hit);
	return hit->distance < INFINITY;
}

static double light(const struct hit *hit, struct vector reflected)
{
	struct hit blocker;

	if (find_nearest(&(struct ray){ hit->point, sun }, &blocker))
		return 0.15 * hit->brightness;
	return hit->brightness * (0.15 + 0.85 * fmax(dot(hit->normal, sun), 0)) +
	       pow(fmax(dot(reflected, sun), 0), 40);
}

static double follow(const struct ray *ray, int bounces)
{
	struct ray reflected;
	struct hit hit;

	if (!bounces || !find_nearest(ray, &hit))
		return 0;
	reflected.origin = hit.point;
	reflected.direction =
		along(ray->direction, hit.normal, -2 * dot(ray->direction, hit.normal));
	return light(&hit, reflected.direction) + hit.mirror * follow(&reflected, bounces - 1);
}

static char shade(int column, int row)
{
	static const char ramp[] = " .:-=+*#%@";
	double sum = 0;

	for (int i = 0; i < SAMPLES; i++) {
		for (int j = 0; j < SAMPLES; j++) {
			double x = (column + (i + 0.5) / SAMPLES) / COLUMNS - 0.5;
			double y = 0.4 - (row + (j + 0.5) / SAMPLES) / ROWS;
			struct ray ray = { { 0, 1.6, 0 },
					   unit((struct vector){ 1.4 * x, 0.75 * y - 0.06, 1 }) };

			sum += follow(&ray, BOUNCES);
		}
	}
	return ramp[lround(fmin(sum / (SAMPLES * SAMPLES), 1) * (sizeof(ramp) - 2))];
}

static void *draw_rows(void *first)
{
	for (int row = (int)(intptr_t)first; row < ROWS; row += THREADS)
		for (int column = 0; column < COLUMNS; column++)
			picture[row][column] = shade(column, row);
	return NULL;
}

int main(void)
{
	pthread_t threads[THREADS];

	for (intptr_t i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, draw_rows, (void *)i) != 0)
			return 1;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	for (int row = 0; row < ROWS; row++)
		puts(picture[row]);
	return 0;
}
