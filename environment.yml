# What `make` installs into .deps/build. Nothing that Handful links is under the plain GPL.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler=2.0.0
  - cmake=4.4.4
  - ninja=1.13.2
  - cmocka=2.0.1
  - onednn=3.13.4=omp*
  - expat=2.8.5
  - giflib=6.1.3
  - highs=1.15.1
  - jansson=2.15.0
  - libarchive=3.8.7=lgpl* # the default build links LZO, which is GPL
  - libcurl=8.23.0
  - libexif=0.6.26
  - libjpeg-turbo=3.2.0
  - libmicrohttpd=1.0.10
  - libpng=1.6.59
  - libsqlite=3.54.1
  - libtiff=4.7.2
  - libutf8proc=2.11.3
  - libwebp-base=1.6.0
  - mpich=5.0.2
  - onnxruntime-cpp=1.24.2=*cpu
  - xxhash=0.8.3
  - zlib=1.3.2
