package com.oracle.truffle.api.impl;

import java.lang.management.ManagementFactory;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import javax.management.MBeanServer;

/**
 * Stands for the platform's MBean server while a build initializes a context. A language may keep it, and in the
 * executable it leads to the real one.
 */
final class GobletLateServer implements InvocationHandler {
    private GobletLateServer() {}

    static Object create() {
        return Proxy.newProxyInstance(GobletLateServer.class.getClassLoader(), new Class<?>[] {MBeanServer.class},
                new GobletLateServer());
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        if (server == proxy) {
            throw new UnsupportedOperationException("the MBean server does not exist until the executable runs");
        }
        try {
            return method.invoke(server, arguments);
        } catch (InvocationTargetException thrown) {
            throw thrown.getCause();
        }
    }
}
