# shellcheck shell=bash
# Shared by the other scripts: goes to the top of the checkout, and fetches what is missing.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
release=
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")

fail() {
    printf 'error: %s\n  hint: %s\n' "$1" "$2" >&2
    exit 1
}

# Exports JAVA_HOME, set to a JDK 25. Without one, installs conda-forge's where goblet looks for it too.
need_jdk() {
    local fetched="${XDG_CACHE_HOME:-$HOME/.cache}/goblet/jdk-25" on_path home
    on_path=$(realpath -m "$(command -v javac || echo javac)")
    for home in "${JAVA_HOME:-}" "${on_path%/bin/javac}" /usr/lib/jvm/* "$HOME"/.sdkman/candidates/java/* "$fetched/lib/jvm"; do
        if [[ -x $home/bin/javac ]] && grep -qs '^JAVA_VERSION="25[."]' "$home/release"; then
            export JAVA_HOME=$home
            return
        fi
    done
    command -v micromamba >/dev/null ||
        fail "there is no JDK 25, and no micromamba to fetch one" "install either, or set JAVA_HOME to a JDK 25"
    micromamba create --yes --quiet --prefix "$fetched" --channel conda-forge openjdk=25 >&2
    export JAVA_HOME=$fetched/lib/jvm
}

# Exports GOBLET_TEST_LIBRARIES, the folders in which the tests of AWT find the libraries that the machine lacks.
need_fonts() {
    local fetched=$target/fontconfig folders=()
    if [[ -z $(fc-list 2>/dev/null) ]]; then
        command -v micromamba >/dev/null ||
            fail "there is no font, and no micromamba to fetch one" "install fontconfig and a font"
        [[ -x $fetched/bin/fc-list ]] ||
            micromamba create --yes --quiet --prefix "$fetched" --channel conda-forge fontconfig font-ttf-dejavu-sans-mono >&2
        folders+=("$fetched/lib")
    fi
    # conda-forge's JDK uses the FreeType, libjpeg and Little CMS of its environment.
    [[ ! -d $JAVA_HOME/../../conda-meta ]] || folders+=("$JAVA_HOME/..")
    GOBLET_TEST_LIBRARIES=$(IFS=: && echo "${folders[*]}")
    export GOBLET_TEST_LIBRARIES
}

# Unpacks an npm package into target/inputs/NAME. Takes its name, version and SHA-256.
need_package() {
    local name=$1 version=$2 checksum=$3 folder=$target/inputs/$1 work
    grep -qs "\"version\": \"$version\"" "$folder/package.json" && return
    command -v npm >/dev/null || fail "there is no npm to fetch $name" "install Node.js"
    mkdir -p "$target/inputs"
    work=$(mktemp -d "$folder.XXXXXX")
    (cd "$work" && npm pack --loglevel=error "$name@$version" >/dev/null)
    sha256sum --check --status <<<"$checksum  $work/$name-$version.tgz" ||
        fail "$name@$version is not the file that was pinned" "check which registry npm uses"
    tar -xzf "$work/$name-$version.tgz" -C "$work"
    rm -rf "$folder"
    mv "$work/package" "$folder"
    rm -rf "$work"
}

# Copies the jars of a profile in compatibility/pom.xml to FOLDER/PROFILE, unless they are newer than that file.
# Takes the profile, and a folder if it is not target/inputs. With `release` set, it takes that release of Truffle, and
# copies to FOLDER/PROFILE-RELEASE.
need_jars() {
    local folder=${2:-$target/inputs}/$1${release:+-$release} pom=compatibility/pom.xml work
    [[ $folder -nt $pom ]] && return
    command -v mvn >/dev/null || fail "there is no mvn to fetch the $1 jars" "install Maven"
    mkdir -p "${folder%/*}"
    work=$(mktemp -d "$folder.XXXXXX")
    mvn --batch-mode --quiet --strict-checksums --file $pom -P "$1" -Dwork="$work" -DoutputDirectory="$work/jars" \
        ${release:+"-Dtruffle.version=$release"} dependency:copy-dependencies >&2
    rm -rf "$folder"
    mv "$work/jars" "$folder"
    rm -rf "$work"
}

need_lodash() {
    need_package lodash 4.17.21 6a087ac9e5702a0c9d60fbcd48696012646ec8df1491dea472b150e79fcaf804
}

# Truffle, and the annotation processor that a language is compiled with.
need_truffle() {
    need_jars truffle
    need_jars truffle-dsl
}

# The other releases that goblet is tested with. The first is too old for it.
need_truffle_releases() {
    local release
    for release in 24.1.2 24.2.2 25.0.0 25.0.4 25.1.3 25.5.5.0.3; do need_jars truffle; done
}

# Truffle loads a native library and uses sun.misc.Unsafe. Without these options JDK 25 warns of both.
# shellcheck disable=SC2034 # For the scripts that source this one.
truffle_options=(--enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow)

# javac for sources that use Truffle, with warnings as errors. Truffle's processor claims no annotation, hence the exception.
truffle_javac() {
    local processor=("$target"/inputs/truffle-dsl/*.jar)
    "$JAVA_HOME/bin/javac" -Xlint:all,-processing -Werror -cp "$target/inputs/truffle/*" \
        -processorpath "$(IFS=: && echo "${processor[*]}")" "$@"
}

# Compiles the example language into target/sip-classes, unless that is newer than its sources.
need_sip() {
    local classes=$target/sip-classes work files
    need_truffle
    [[ -d $classes && -z $(find examples/sip/src "$target/inputs/truffle-dsl" -newer "$classes") ]] && return
    mapfile -t files < <(find examples/sip/src -name '*.java')
    work=$(mktemp -d "$classes.XXXXXX")
    mkdir "$work/generated"
    truffle_javac -d "$work/classes" -s "$work/generated" "${files[@]}"
    rm -rf "$classes" "$target/sip-generated"
    mv "$work/classes" "$classes"
    mv "$work/generated" "$target/sip-generated"
    rmdir "$work"
}

# What the JavaScript workloads load. Later releases of TypeScript are not written in JavaScript.
need_js_libraries() {
    need_lodash
    need_package typescript 5.9.3 10e108c9cf7d5f2879053dff18515fb405abf2ccef63eaaf017d9c571687a1d3
}

# GraalJS and GraalPy, and Graal's own runtime and compiler to compare with.
need_languages() {
    need_jars graaljs
    need_jars graalpy
    need_jars graal
    need_js_libraries
}

closure_version=20261109.0.0

# Closure Compiler, and lodash for it to minify.
need_closure() {
    need_package google-closure-compiler-java $closure_version 4a2e3294e51ea009bbdc241611db10bdad3058692ce8e1abdef8c50cd8b969b8
    need_lodash
}

# Google's GraalVM Native Image build of the same Closure Compiler.
need_native_closure() {
    need_package google-closure-compiler-linux $closure_version ec1a11763a5ee4c7123cd92ad0f0f1b442642a40065faaf54da76b43666f9625
}
