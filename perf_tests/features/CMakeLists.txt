polychrome_add_benchmark(features SOURCES main.cpp
                         HOST_SOURCES features.cpp in_c.cpp timings.cpp settings.cpp)
