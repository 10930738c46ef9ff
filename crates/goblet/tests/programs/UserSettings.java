// Checks what the JDK knows of the user: the account, stored preferences, the environment and the terminal.
import com.sun.security.auth.module.UnixSystem;
import java.nio.file.*;
import java.util.*;
import java.util.prefs.Preferences;

public class UserSettings {
    public static void main(String[] args) throws Exception {
        var account = new UnixSystem();
        System.out.println(account.getUsername() + " " + account.getUid() + " " + account.getGid() + " " + Arrays.toString(account.getGroups()));
        System.out.println(System.getenv("LANG") + " " + System.getenv("ABSENT") + " " + System.inheritedChannel() + " " + System.console());

        Path root = Files.createDirectories(Path.of("preferences/.java/.userPrefs"));
        System.setProperty("java.util.prefs.userRoot", "preferences");
        Preferences node = Preferences.userRoot().node("app");
        node.putInt("size", 7);
        node.flush();
        System.out.println(Files.readString(root.resolve("app/prefs.xml")));
        System.out.println(new TreeSet<>(Files.getPosixFilePermissions(root.resolve(".user.lock." + account.getUsername()))));
    }
}
