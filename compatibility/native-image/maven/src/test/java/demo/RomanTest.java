package demo;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.condition.EnabledInNativeImage;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RomanTest {
    @ParameterizedTest
    @CsvSource({"4, IV", "1994, MCMXCIV", "3888, MMMDCCCLXXXVIII"})
    void writesNumbers(int number, String numeral) {
        assertEquals(numeral, Roman.of(number));
    }

    @Test
    void survivesAFile(@TempDir Path folder) throws IOException {
        assertEquals("XLII", Files.readString(Files.writeString(folder.resolve("answer"), Roman.of(42))));
    }

    @Test
    @EnabledInNativeImage
    void runsAsAnExecutable() {
        assertEquals("runtime", System.getProperty("org.graalvm.nativeimage.imagecode"));
    }

    @Nested
    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    class Refusals {
        @Test
        void hasNoZero() {
            assertThrows(IllegalArgumentException.class, () -> Roman.of(0));
        }
    }
}
